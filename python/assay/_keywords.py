"""Keyword arguments, under the names of the options that they set in a request."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from assay import _core
from assay._errors import BadInputError

FilePath: TypeAlias = str | os.PathLike[str]
Options: TypeAlias = Mapping[str, Any]
Keywords: TypeAlias = list[tuple[str, str | None]]
Ranges: TypeAlias = Mapping[str, tuple[Any, Any]]

_RENAMED = {"inputs": "in", "outputs": "out", "inputs_b": "in_b", "outputs_b": "out_b"}


def code_of(snippet: FilePath) -> str:
    return snippet if isinstance(snippet, str) else "@" + os.path.abspath(snippet)


def value_text(value: Any) -> str:
    """For a value that travels as text, where NumPy's unsigned integers could not stay bits."""
    if isinstance(value, np.unsignedinteger):
        return hex(value)
    return _core.text_of(value.item() if isinstance(value, np.generic) else value)


def keywords(options: Options) -> Keywords:
    """A switch that is on has no value."""
    given: Keywords = []
    for keyword, value in options.items():
        if value is None or value is False:
            continue
        name = _RENAMED.get(keyword, keyword).replace("_", "-")
        if value is True:
            given.append((name, None))
        elif isinstance(value, list | tuple):
            given.append((name, ",".join(map(str, value))))
        else:
            given.append((name, os.path.abspath(value) if isinstance(value, os.PathLike) else str(value)))
    return given


def include_keywords(folders: FilePath | Sequence[FilePath]) -> Keywords:
    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    return [("include", os.path.abspath(folder)) for folder in listed]


def input_keywords(
    rows: FilePath | None, every: bool, edges: bool, random: int | None, seed: int | None, ranges: Ranges | None
) -> Keywords:
    if rows is None and not every and not edges and random is None and seed is None and not ranges:
        return []
    given = keywords({"rows": rows, "all": every, "edges": edges, "random": random, "seed": seed})
    for name, ends in (ranges or {}).items():
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise BadInputError(f"the range of {name} must be a pair: its lowest and its highest value")
        given.append(("range", f"{name}={value_text(ends[0])}:{value_text(ends[1])}"))
    return given
