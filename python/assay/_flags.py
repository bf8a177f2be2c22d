"""Keyword arguments as the command line's flags, which the core reads."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from assay import _core
from assay._errors import BadInputError

FilePath: TypeAlias = str | os.PathLike[str]
Options: TypeAlias = Mapping[str, Any]
Ranges: TypeAlias = Mapping[str, tuple[Any, Any]]

_RENAMED = {"inputs": "in", "outputs": "out", "inputs_b": "in_b", "outputs_b": "out_b"}


def code_of(snippet: FilePath) -> str:
    return snippet if isinstance(snippet, str) else "@" + os.path.abspath(snippet)


def value_text(value: Any) -> str:
    """For a value that travels as text, where NumPy's unsigned integers could not stay bits."""
    if isinstance(value, np.unsignedinteger):
        return hex(value)
    return _core.text_of(value.item() if isinstance(value, np.generic) else value)


def flags(options: Options) -> list[str]:
    words = []
    for name, value in options.items():
        if value is None or value is False:
            continue
        flag = "--" + _RENAMED.get(name, name).replace("_", "-")
        if value is True:
            words.append(flag)
        elif isinstance(value, list | tuple):
            words += [flag, ",".join(map(str, value))]
        else:
            words.append(f"{flag}={os.path.abspath(value) if isinstance(value, os.PathLike) else value}")
    return words


def input_flags(
    rows: FilePath | None, every: bool, edges: bool, random: int | None, seed: int | None, ranges: Ranges | None
) -> list[str]:
    if rows is None and not every and not edges and random is None and seed is None and not ranges:
        return []
    words = flags({"rows": rows, "all": every, "edges": edges, "random": random, "seed": seed})
    for name, ends in (ranges or {}).items():
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise BadInputError(f"the range of {name} must be a pair: its lowest and its highest value")
        words.append(f"--range={name}={value_text(ends[0])}:{value_text(ends[1])}")
    return words
