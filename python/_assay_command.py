"""The `assay` command of a wheel. It is outside the package, so that it starts without NumPy."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "assay", "bin", "assay")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, ["assay", *sys.argv[1:]])
