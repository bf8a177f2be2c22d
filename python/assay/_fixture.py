"""Builds fixtures for `replay` from arrays."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from assay import _core
from assay._arrays import Array, as_array
from assay._device import DeviceLike
from assay._errors import BadInputError
from assay._keywords import FilePath
from assay._reports import replay


def _sides(name: str, size: int | Sequence[int]) -> list[int]:
    sides = np.atleast_1d(size).tolist()
    if not 1 <= len(sides) <= 3 or not all(isinstance(side, int) and 0 < side < 2**32 for side in sides):
        raise BadInputError(f"{name} takes one to three whole numbers from 1, not {size!r}")
    return [*sides, 1, 1][:3]


class Fixture:
    """One launch. Among its arguments, an array is a buffer, and a NumPy scalar or record is passed by value.

    An array that is given twice is one buffer. Arrays are read when the fixture is saved or run, and never changed.
    """

    def __init__(
        self,
        kernel: str,
        arguments: Sequence[Any],
        *,
        grid: int | Sequence[int] = 1,
        block: int | Sequence[int] = 1,
        shared: int = 0,
        cluster: int | Sequence[int] | None = None,
        cooperative: bool = False,
    ) -> None:
        cluster_sides = None if cluster is None else _sides("cluster", cluster)
        self._launch = (kernel, _sides("grid", grid), _sides("block", block), shared, cluster_sides, cooperative)
        self._buffers: list[Array] = []
        self._parameters: list[int | tuple[bytes, int]] = []
        numbers: dict[int, int] = {}
        for position, argument in enumerate(arguments):
            array = as_array(argument)
            if array.dtype.hasobject or not array.dtype.isnative:
                raise BadInputError(f"argument {position} needs a native dtype, as np.uint32(4) or an array has")
            if array.ndim == 0:
                self._parameters.append((array.tobytes(), array.dtype.alignment))
                continue
            if id(argument) not in numbers:
                numbers[id(argument)] = len(self._buffers)
                self._buffers.append(array)
            self._parameters.append(numbers[id(argument)])

    def save(self, folder: FilePath) -> None:
        """Makes the folder, whole or not at all. It must not exist with anything in it."""
        buffers = [buffer.ravel() for buffer in self._buffers]
        _core.save_fixture(os.fspath(folder), *self._launch, buffers, self._parameters)

    def run(self, module: FilePath | bytes, *, device: DeviceLike = None, timeout: float | None = None) -> list[Array]:
        """Runs it once, and returns each buffer as it is then. `module` is a path, bytes, or text of several lines."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if isinstance(module, bytes) or (isinstance(module, str) and "\n" in module):
                (folder / "module").write_bytes(module if isinstance(module, bytes) else module.encode())
                module = folder / "module"
            self.save(folder / "in")
            replay(
                folder / "in", module=module, output_dir=folder / "out", iterations=1, device=device, timeout=timeout
            )
            return [
                np.fromfile(folder / "out" / f"alloc-{number}.bin", np.uint8).view(buffer.dtype).reshape(buffer.shape)
                for number, buffer in enumerate(self._buffers)
            ]
