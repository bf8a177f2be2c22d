"""Times whole kernels under `assay emulate`, beside PoCL, NumPy and PyTorch on the processor."""

import argparse
import math
import os
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import timing

HERE = Path(__file__).parent
FRAMEWORKS = HERE.parent / ".cache/frameworks"
ROUNDS = 3

# The threads and the `n` of each.
KERNELS = {
    "product": (512 * 512, 512),
    "bodies": (8192, 8192),
    "softmax": (1 << 22, 0),
    "escape": (1024 * 1024, 1024),
    "stencil": (2048 * 2048, 2048),
    "transpose": (2048 * 2048, 2048),
    "histogram": (1 << 19, 1 << 19),
    "sparse": (512 * 512, 512),
}


def compare(assay: Path, emulated: timing.Command, native: timing.Command, rounds: int) -> list[float]:
    """The processor's seconds unchecked, checked and native. Any sums of results must agree."""
    emulate: list[str | Path] = [assay, "emulate", "--ignore=fmha_*"]
    commands = [[*emulate, "--unchecked", "--", *emulated], [*emulate, "--", *emulated], native]
    runs = [[timing.reported_figures(command) for command in commands] for _ in range(rounds)]
    if not math.isclose(runs[0][0].get("sum", 0), runs[0][2].get("sum", 0), rel_tol=1e-3):
        raise SystemExit(f"{emulated} and {native} differ: {runs[0]}")
    return [statistics.median(run["processor"] for run in side) for side in zip(*runs, strict=True)]


def row_of(name: str, times: Sequence[float]) -> list[str]:
    unchecked, checked, native = times
    return [name, *map(timing.duration, (unchecked, native)), f"{unchecked / native:.1f}", f"{checked / unchecked:.1f}"]


def compare_with_pocl(assay: Path, folder: Path) -> list[list[str]]:
    (toolkit,) = FRAMEWORKS.glob("lib/python*/site-packages/nvidia/cu13")
    ours, theirs = folder / "cuda", folder / "opencl"
    nvcc: list[str | Path] = [toolkit / "bin/nvcc", "-O2", "-arch=sm_90", "-L", toolkit / "lib"]
    subprocess.run([assay, "emulate", "--", *nvcc, HERE / "kernels.cu", "-o", ours], check=True, capture_output=True)
    subprocess.run(["c++", "-O2", "-x", "c++", HERE / "kernels.cu", "-lOpenCL", "-o", theirs], check=True)
    times = {}
    for name, sizes in KERNELS.items():
        arguments = [str(HERE / "kernels.cl"), name, *map(str, sizes)]
        times[name] = compare(assay, [ours, *arguments], [theirs, *arguments], ROUNDS)
    times["Geometric mean"] = [statistics.geometric_mean(side) for side in zip(*times.values(), strict=True)]
    return [row_of(name, figures) for name, figures in times.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    with tempfile.TemporaryDirectory() as folder:
        rows = compare_with_pocl(assay, Path(folder))
    os.environ["OMP_NUM_THREADS"] = "1"  # Idle threads of NumPy and PyTorch would spin.
    for name in ("f16", "bf16", "e4m3", "transformer"):
        program: list[str | Path] = [FRAMEWORKS / "bin/python", HERE / "kernels_in_python.py", name]
        rows.append(row_of(name, compare(assay, [*program, "cuda"], [*program, "cpu"], 1)))
    timing.print_table([["Work", "Unchecked", "Native", "Ratio", "Checked, times unchecked"], *rows])


if __name__ == "__main__":
    main()
