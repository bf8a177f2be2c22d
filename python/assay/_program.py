"""The assay program, which the wheel brings. It is the worker in which a GPU runs."""

from pathlib import Path

from assay import _core

PROGRAM = Path(_core.__file__).with_name("bin") / "assay"
_core.use_worker_program(str(PROGRAM))
