"""The jobs that answer with a list of records."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from assay import _core
from assay._device import DeviceLike, name_of, warm
from assay._errors import warn
from assay._keywords import FilePath, Options, code_of, keywords, value_text
from assay._tables import MOST_ROWS, Table, Tabular


class Report(Tabular, list[dict[str, Any]]):
    """The records of a command's JSON. `document` has the whole of that."""

    def __init__(self, document: dict[str, Any], key: str, columns: Sequence[str]) -> None:
        super().__init__(document[key])
        self.document = document
        self._columns = columns

    def _table(self) -> Table:
        def cell(record: Any, path: str) -> str:
            for key in path.split("."):
                record = record.get(key) if isinstance(record, dict) else None
            return "" if record is None else f"{record:.4g}" if isinstance(record, float) else str(record)

        shown = self[:MOST_ROWS]
        columns = [path for path in self._columns if any(cell(record, path) for record in shown)]
        return Table(columns, [[cell(record, path) for path in columns] for record in shown], len(self))


def _report(answer: tuple[str, list[str]], key: str, columns: str) -> Report:
    document, warnings = answer
    warn(warnings)
    return Report(json.loads(document), key, columns.split())


def devices() -> Report:
    """The devices that are usable here. `document` also says why the rest are not."""
    return _report(_core.devices(), "devices", "device name target driver")


def time(
    *snippets: FilePath,
    device: DeviceLike = None,
    feed: Mapping[str, str] | None = None,
    repeats: int | None = None,
    options: Options | None = None,
    **starts: Any,
) -> Report:
    """Measures each snippet's latency and throughput on a GPU, in cycles. Inputs start as 1, or as keywords say."""
    values = [f"{name}={value_text(value)}" for name, value in starts.items()]
    given = keywords({"repeats": repeats, **(options or {})})
    given += [("feed", f"{output}={into}") for output, into in (feed or {}).items()]
    columns = "snippet latency_cycles.median cycles_per_warp.median threads_per_cycle chain"
    return _report(_core.time(warm(device), list(map(code_of, snippets)), values, given), "timings", columns)


def replay(
    folder: FilePath,
    *,
    module: FilePath | None = None,
    kernel: str | None = None,
    output_dir: FilePath | None = None,
    iterations: int | None = None,
    benchmark_module: FilePath | None = None,
    device: DeviceLike = None,
    timeout: float | None = None,
    options: Options | None = None,
) -> Report:
    """Replays a capture, a folder of captures or a plain fixture. Each gets a record with its `verdict`."""
    chosen = {"fixture_dir": folder, "module": module, "kernel": kernel, "output_dir": output_dir, "timeout": timeout}
    chosen |= {"iterations": iterations, "benchmark_module": benchmark_module, "device": name_of(device)}
    return _report(_core.replay(keywords({**chosen, **(options or {})})), "replays", "fixture kernel verdict reason")


def inspect(
    *files: FilePath,
    kernel: str | None = None,
    target: str | Sequence[str] | None = None,
    threads: int | str | None = None,
    shared: int | None = None,
    sort: str | None = None,
    options: Options | None = None,
) -> Report:
    """The resources of each kernel in the files, and with `threads` its occupancy."""
    chosen = {"kernel": kernel, "target": target, "threads": threads, "shared": shared, "sort": sort}
    answer = _core.inspect([os.path.abspath(file) for file in files], keywords({**chosen, **(options or {})}))
    columns = "name target registers static_shared_bytes stack_bytes occupancy.percent"
    return _report(answer, "kernels", columns)
