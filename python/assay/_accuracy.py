"""Puts the errors of several versions of a function side by side."""

import json
from collections.abc import Sequence
from html import escape
from typing import Any

from assay import _core
from assay._device import DeviceLike, name_of
from assay._errors import warn
from assay._keywords import FilePath, Options, Ranges, code_of, include_keywords, input_keywords, keywords, value_text


class Accuracy(list[dict[str, Any]]):
    """A record for each candidate, as in `assay accuracy --format json`."""

    def __init__(self, document: str, text: str, drawing: str) -> None:
        self.document: dict[str, Any] = json.loads(document)
        super().__init__(self.document["candidates"])
        self._text = text
        self._drawing = drawing

    def svg(self) -> str:
        """Each candidate's error against the input."""
        return self._drawing

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>{self._drawing}"


def accuracy(
    *candidates: FilePath,
    exact: str,
    names: Sequence[str] = (),
    fast_math: bool = False,
    include: Sequence[FilePath] = (),
    device: DeviceLike = None,
    options: Options | None = None,
    rows: FilePath | None = None,
    all: bool = False,
    edges: bool = False,
    random: int | None = None,
    seed: int | None = None,
    ranges: Ranges | None = None,
    **fixed: Any,
) -> Accuracy:
    """A candidate is a snippet, "mine.cu:function" or "mine.c:function". Other keywords fix an input to one value."""
    given = keywords({"exact": exact, "fast_math": fast_math, "device": name_of(device), **(options or {})})
    given += input_keywords(rows, all, edges, random, seed, ranges) + include_keywords(include)
    given += [("name", name) for name in names]
    values = [f"{name}={value_text(value)}" for name, value in fixed.items()]
    measured = Accuracy(*_core.accuracy(list(map(code_of, candidates)), values, given))
    reports = [record["report"] for record in measured]
    origins = [origin for report in reports for origin in (report, *report["receipts"].values())]
    warn(dict.fromkeys(warning for origin in origins for warning in origin.get("warnings", [])))
    return measured
