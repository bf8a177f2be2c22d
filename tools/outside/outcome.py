"""What the runners of other people's suites share."""

import subprocess
import time
from pathlib import Path

PATIENCE = 120  # Seconds for one program.


def outcome_of(assay: str, command: list[str], folder: Path) -> str:
    """The exit status under `assay emulate`, the time, and the end of the output."""
    start = time.monotonic()
    done = subprocess.run(
        [assay, "emulate", "--", *command], cwd=folder, check=False, capture_output=True, text=True, errors="replace"
    )
    last_lines = [line for line in done.stdout.splitlines() if line.strip()][-2:]
    last_lines += [line for line in done.stderr.splitlines() if not line.startswith("origin: ")][-2:]
    return f"exit {done.returncode} in {time.monotonic() - start:.0f} s: " + " | ".join(last_lines)
