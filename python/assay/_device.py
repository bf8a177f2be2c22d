"""Devices that stay open."""

import json
from types import TracebackType
from typing import Any, TypeAlias

from assay import _core


class Device:
    """A device with a worker of its own, open until `close`. Threads may share one.

    A name alone, as in `device="cuda"`, stays open too, until the process ends.
    """

    def __init__(self, name: str | int | None = None) -> None:
        self.name = "" if name is None else str(name)
        self._warm = _core.WarmDevice(self.name)
        self.info: dict[str, Any] = json.loads(self._warm.json())

    def close(self) -> None:
        """Ends the worker. Using the device again starts a new one."""
        self._warm.close()

    def __enter__(self) -> "Device":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (self.name,)

    def __repr__(self) -> str:
        return f"<assay.Device {self.info['device']}: {self.info['name']}>"


DeviceLike: TypeAlias = Device | str | int | None

_by_name: dict[DeviceLike, _core.WarmDevice] = {}


def name_of(device: DeviceLike) -> str | None:
    """None for the default."""
    name = device.name if isinstance(device, Device) else device
    return None if name in (None, "") else str(name)


def warm(device: DeviceLike) -> _core.WarmDevice:
    if isinstance(device, Device):
        return device._warm
    if device not in _by_name:
        _by_name[device] = _core.WarmDevice(name_of(device) or "")
    return _by_name[device]
