"""Asks a GPU what it really does, to the bit.

>>> import numpy as np, assay
>>> assay.run("div.full.f32 q, a, b", a=np.float32([66]), b=np.float32([33]), device="model")["q"]
array([1.9999999], dtype=float32)
"""

from assay import _core, _program  # noqa: F401 (it tells the core where the worker is)
from assay._accuracy import Accuracy, accuracy
from assay._device import Device
from assay._diff import Diff, diff
from assay._errors import AssayWarning, BadInputError, Error, FaultError, UnsupportedError
from assay._fixture import Fixture
from assay._hunt import Hunt, hunt
from assay._launch import Launched, launch
from assay._mma import Product, mma
from assay._reports import Report, devices, inspect, replay, time
from assay._run import Result, run

__version__: str = _core.version
__all__ = [
    "Accuracy",
    "AssayWarning",
    "BadInputError",
    "Device",
    "Diff",
    "Error",
    "FaultError",
    "Fixture",
    "Hunt",
    "Launched",
    "Product",
    "Report",
    "Result",
    "UnsupportedError",
    "accuracy",
    "devices",
    "diff",
    "hunt",
    "inspect",
    "launch",
    "mma",
    "replay",
    "run",
    "time",
]
