"""Compares a snippet with another, with a function or with the true value."""

import json
from collections.abc import Callable, Sequence
from html import escape
from typing import Any, Literal

import numpy as np

from assay import _core
from assay._arrays import Array, NamedValues, array_of, as_values, flatten, named_arrays
from assay._device import DeviceLike, warm
from assay._errors import BadInputError, warn
from assay._keywords import FilePath, Options, Ranges, code_of, input_keywords, keywords
from assay._tables import Table


class Diff:
    """What a comparison found. `report` has all that `assay diff --format json` has."""

    def __init__(self, document: _core.DiffDocument) -> None:
        self._document = document
        self.report: dict[str, Any] = json.loads(document.json())
        self.inputs: int = self.report["inputs"]
        self.different: int = self.report["different"]
        self.exhaustive: bool = self.report["exhaustive"]
        self.max_ulp: int = self.report["max_ulp"]
        self.examples: list[dict[str, Any]] = self.report["examples"]
        self.same: bool = self.different == 0

    def cases(self, language: Literal["c", "csv"] = "csv", name: str = "assay") -> str:
        """A small table of cases for your own tests, with side A's results. In C, `name` starts the names."""
        if not (name.isascii() and name.isidentifier()):
            raise BadInputError(f"{name!r} is no name in C")
        if language not in ("c", "csv"):
            raise BadInputError(f"cases come as c or csv, not {language!r}")
        return self._document.cases_as_c(name) if language == "c" else self._document.cases_as_csv()

    def svg(self) -> str:
        """The error against the input, and its histogram."""
        if (drawing := self._document.svg()) is None:
            raise BadInputError("only a comparison with exact= has a plot")
        return drawing

    def __bool__(self) -> bool:
        raise TypeError("a Diff is neither true nor false; test its .same or .different")

    def __repr__(self) -> str:
        return self._document.text().rstrip()

    def _repr_html_(self) -> str:
        verdict, _, details = repr(self).partition("\n")
        parts = [f"<p><b>{escape(verdict)}</b></p>"]
        if self.examples:
            first = self.examples[0]
            sides = {"inputs": "", "a": " (A)", "b": " (B)"}
            header = [name + suffix for side, suffix in sides.items() for name in first[side]]
            rows = [
                [*(bits for side in sides for bits in example[side].values()), str(example["ulp"]), example["class"]]
                for example in self.examples
            ]
            parts.append(Table([*header, "ulp", "class"], rows, self.different).html())
        parts.append(self._document.svg() or "")
        if details.strip():
            parts.append(f"<details><summary>report</summary><pre>{escape(details.strip())}</pre></details>")
        return "".join(parts)


def _with_function(job: _core.DiffJob, function: Callable[..., Any]) -> _core.DiffDocument:
    def call(columns: list[_core.Words]) -> list[Array]:
        with np.errstate(all="ignore"):
            results = function(*map(array_of, columns))
        return [as_values(result).ravel() for result in (results if isinstance(results, tuple) else [results])]

    return job.with_function(call, getattr(function, "__name__", type(function).__name__))


def diff(
    a: FilePath,
    b: FilePath | Callable[..., Any] | None = None,
    values: NamedValues | None = None,
    /,
    *,
    device: DeviceLike = None,
    device_b: DeviceLike = None,
    exact: str | None = None,
    host: str | None = None,
    ulp: int | None = None,
    nan: Literal["bits", "any"] | None = None,
    zero: Literal["bits", "any"] | None = None,
    examples: int | None = None,
    corners: bool = False,
    inputs: str | Sequence[str] | None = None,
    outputs: str | Sequence[str] | None = None,
    isa: str | None = None,
    isa_b: str | None = None,
    opt: int | None = None,
    opt_b: int | None = None,
    group_size: int | None = None,
    timeout: float | None = None,
    options: Options | None = None,
    rows: FilePath | None = None,
    all: bool = False,
    edges: bool = False,
    random: int | None = None,
    seed: int | None = None,
    ranges: Ranges | None = None,
    **named: Any,
) -> Diff:
    """Finds where side B differs from snippet `a`.

    Side B is a snippet, the same one on `device_b` or at `opt_b`, `exact="exp2"`, `host="mine.c:my_exp2"`, or a
    function. A function gets an array for each input, in order, and returns one, or a tuple with one for each output.
    It is called for parts of the inputs, from several threads. With `corners`, `cases()` has corner cases where
    nothing differs. The other keywords are those of `run`, and the flags of `assay diff`.
    """
    generated = input_keywords(rows, all, edges, random, seed, ranges)
    arrays = named_arrays(values, named)
    flatten(arrays, broadcast=not generated)
    chosen = {"exact": exact, "host": host, "ulp": ulp, "nan": nan, "zero": zero, "examples": examples}
    chosen |= {"isa": isa, "isa_b": isa_b, "opt": opt, "opt_b": opt_b, "group_size": group_size}
    given = generated + keywords(
        {**chosen, "inputs": inputs, "outputs": outputs, "timeout": timeout, **(options or {})}
    )
    job = _core.DiffJob(warm(device), code_of(a), given, arrays)
    if corners:
        job.ask_for_corners()

    is_snippet = device_b is not None or not (b is None or callable(b))
    if [is_snippet, callable(b), exact is not None, host is not None].count(True) > 1:
        raise BadInputError("side B is one of: a snippet or device_b, a function, exact and host")
    if host is not None:
        document = job.with_host()
    elif callable(b):
        document = _with_function(job, b)
    elif exact is not None:
        document = job.with_exact()
    else:
        document = job.with_snippet(None if b is None else code_of(b), None if device_b is None else warm(device_b))
    found = Diff(document)
    origins = [found.report, *found.report["receipts"].values()]
    warn(dict.fromkeys(warning for origin in origins for warning in origin.get("warnings", [])))
    return found
