"""The exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


class Error(Exception):
    """A request got no answer."""


class BadInputError(Error, ValueError):
    """The snippet, the values or an option is wrong."""


class FaultError(Error, RuntimeError):
    """The kernel faulted or timed out. The device works again for the next request."""


class UnsupportedError(Error, RuntimeError):
    """A device, tool or instruction is missing here."""


class AssayWarning(UserWarning):
    """An answer comes with a doubt, such as a value that was rounded."""


BY_EXIT_CODE: dict[int, type[Error]] = {2: BadInputError, 3: FaultError, 4: UnsupportedError}


def warn(messages: Iterable[str]) -> None:
    """Blames the first caller outside the package."""
    for message in messages:
        frame: FrameType | None = sys._getframe()
        level = 1
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        warnings.warn(message, AssayWarning, stacklevel=level)
