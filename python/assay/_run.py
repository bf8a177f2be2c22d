"""Runs a snippet on arrays."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from assay import _core
from assay._arrays import Array, NamedValues, array_of, flatten, named_arrays
from assay._device import DeviceLike, warm
from assay._errors import warn
from assay._keywords import FilePath, Options, Ranges, code_of, input_keywords, keywords
from assay._tables import MOST_ROWS, Table, Tabular

_PROBE_KEYWORDS = ("inputs", "outputs", "isa", "opt", "group_size", "cluster_size", "cooperative", "timeout")
_UNSET = (None,) * len(_PROBE_KEYWORDS)


class Result(Tabular, Mapping[str, Array]):
    """The outputs by name, each an array of its operand's type."""

    def __init__(self, done: _core.Run, shape: tuple[int, ...] | None) -> None:
        self._run = done
        self._shape = shape
        self._outputs = self._arrays(done.outputs)

    def _arrays(self, columns: list[_core.Words]) -> dict[str, Array]:
        if self._shape is None or len(self._shape) == 1:
            return {words.name: array_of(words) for words in columns}
        return {words.name: array_of(words).reshape(self._shape) for words in columns}

    @property
    def inputs(self) -> dict[str, Array]:
        """As the device got them."""
        return self._arrays(self._run.inputs)

    @property
    def receipt(self) -> dict[str, Any]:
        """Where the answer came from."""
        return dict(json.loads(self._run.receipt.json()))

    def __getitem__(self, name: str) -> Array:
        if name not in self._outputs:
            raise KeyError(f"{name} is not an output ({', '.join(self)}); name it in outputs=")
        return self._outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outputs)

    def __len__(self) -> int:
        return len(self._outputs)

    def _table(self) -> Table:
        columns = self._run.inputs + self._run.outputs
        rows = list(zip(*(words.cells(MOST_ROWS) for words in columns), strict=True))
        total = array_of(columns[0]).size if columns else 0
        return Table([words.name for words in columns], rows, total, "origin: " + self._run.receipt.origin())


def run(
    snippet: FilePath,
    values: NamedValues | None = None,
    /,
    *,
    device: DeviceLike = None,
    inputs: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    isa: str | None = None,
    opt: int | None = None,
    group_size: int | None = None,
    cluster_size: int | None = None,
    cooperative: bool | None = None,
    timeout: float | None = None,
    options: Options | None = None,
    rows: FilePath | None = None,
    all: bool = False,
    edges: bool = False,
    random: int | None = None,
    seed: int | None = None,
    ranges: Ranges | None = None,
    **named: Any,
) -> Result:
    """Runs a snippet, one element a lane, and returns its outputs.

    Inputs are given by keyword, or in `values` where a name is not free. They broadcast as in NumPy. The other keywords
    are the flags of `assay run`, and `options` takes any that has none, as in `{"denorm32": 0, "wave64": True}`.
    """
    generated = input_keywords(rows, all, edges, random, seed, ranges)
    arrays = named_arrays(values, named)
    shape = flatten(arrays, broadcast=not generated)
    chosen = (inputs, outputs, isa, opt, group_size, cluster_size, cooperative, timeout)
    given = [] if chosen == _UNSET else keywords(dict(zip(_PROBE_KEYWORDS, chosen, strict=True)))
    done = _core.run(warm(device), code_of(snippet), given + keywords(options) if options else given, generated, arrays)
    if messages := done.warnings:
        warn(messages)
    return Result(done, shape)
