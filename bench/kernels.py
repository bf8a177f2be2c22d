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


def arguments_for(name: str) -> list[str]:
    return [str(HERE / "kernels.cl"), name, *map(str, KERNELS[name])]


def build_for_cuda(assay: Path, folder: Path) -> Path:
    """With the toolkit that ./dev installs, or else with the machine's."""
    toolkit = next(FRAMEWORKS.glob("lib/python*/site-packages/nvidia/cu13"), None)
    nvcc: list[str | Path] = [toolkit / "bin/nvcc", "-L", toolkit / "lib"] if toolkit else ["nvcc"]
    program = folder / "cuda"
    command: timing.Command = [assay, "emulate", "--", *nvcc, "-O2", "-arch=sm_90", HERE / "kernels.cu", "-o", program]
    subprocess.run(command, check=True, capture_output=True)
    return program


def processor_seconds(command: timing.Command) -> float:
    before = os.times()
    subprocess.run(command, check=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def compare_mma(assay: Path, folder: Path, name: str, native: timing.Command) -> list[str]:
    """The whole command, which is never checked."""
    matrices = [folder / "a.npy", folder / "b.npy"]
    save = "import numpy, sys\nfor path in sys.argv[1:]: numpy.save(path, numpy.random.randn(1024, 1024).astype('f'))"
    subprocess.run([FRAMEWORKS / "bin/python", "-c", save, *matrices], check=True)
    mma: timing.Command = [assay, "mma", "-q", "-d", "model", "--type", name, *matrices, "-o", folder / "d.npy"]
    runs = [(processor_seconds(mma), timing.reported_figures(native)["processor"]) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(side) for side in zip(*runs, strict=True))
    return [f"{name} by assay mma", timing.duration(ours), timing.duration(theirs), f"{ours / theirs:.1f}", ""]


def compare_with_pocl(assay: Path, folder: Path) -> list[list[str]]:
    ours, theirs = build_for_cuda(assay, folder), folder / "opencl"
    subprocess.run(["c++", "-O2", "-x", "c++", HERE / "kernels.cu", "-lOpenCL", "-o", theirs], check=True)
    times = {}
    for name in KERNELS:
        times[name] = compare(assay, [ours, *arguments_for(name)], [theirs, *arguments_for(name)], ROUNDS)
    times["Geometric mean"] = [statistics.geometric_mean(side) for side in zip(*times.values(), strict=True)]
    return [row_of(name, figures) for name, figures in times.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    os.environ["OMP_NUM_THREADS"] = "1"  # Idle threads of NumPy and PyTorch would spin.
    with tempfile.TemporaryDirectory() as folder:
        rows = compare_with_pocl(assay, Path(folder))
        for name in ("f16", "bf16", "e4m3", "transformer"):
            program: list[str | Path] = [FRAMEWORKS / "bin/python", HERE / "kernels_in_python.py", name]
            rows.append(row_of(name, compare(assay, [*program, "cuda"], [*program, "cpu"], 1)))
            if name != "transformer":
                rows.append(compare_mma(assay, Path(folder), name, [*program, "cpu"]))
    timing.print_table([["Work", "Unchecked", "Native", "Ratio", "Checked, times unchecked"], *rows])


if __name__ == "__main__":
    main()
