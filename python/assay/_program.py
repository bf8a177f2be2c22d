"""The assay program, which the wheel brings. It runs the worker, and the jobs that need a process of their own."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from assay import _core
from assay._errors import BY_EXIT_CODE, FaultError, warn

PROGRAM = Path(_core.__file__).with_name("bin") / "assay"
_core.use_worker_program(str(PROGRAM))


def output_of(arguments: Sequence[str]) -> str:
    """Its errors and warnings become Python's. A command that printed its report has answered, whatever its status."""
    ended = subprocess.run(
        [PROGRAM, *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    lines = ended.stderr.splitlines()
    warn(line.removeprefix("warning: ") for line in lines if line.startswith("warning: "))
    if ended.returncode in (0, 1) or (ended.returncode == 4 and ended.stdout):
        return ended.stdout
    message = "\n".join(line for line in lines if not line.startswith(("warning: ", "note: ", "origin")))
    message = message.removeprefix("assay: ").removeprefix("FAIL NATIVE_REPLAY ")
    raise BY_EXIT_CODE.get(ended.returncode, FaultError)(message or f"assay ended with status {ended.returncode}")
