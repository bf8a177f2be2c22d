"""Times the start of PyTorch under `assay emulate`, and an empty launch beside PoCL's."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import timing

HERE = Path(__file__).parent
FRAMEWORKS = HERE.parent / ".cache/frameworks"
PEAK = "; import resource; print('peak', resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)"


def compare_starts(emulate: list[str | Path]) -> list[list[str]]:
    python = FRAMEWORKS / "bin/python"
    commands: list[timing.Command] = [
        [*emulate, python, "-c", "import torch; (torch.ones(8, device='cuda') + 1).sum().item()" + PEAK],
        [python, "-c", "import torch" + PEAK],
    ]
    peaks = [timing.reported_figures(command)["peak"] for command in commands]
    return [
        ["`import torch` and a first sum", *map(timing.duration, timing.medians_in_turn(commands, 7))],
        ["Its peak memory", *(f"{peak:,.0f} MiB" for peak in peaks)],
    ]


def compare_launches(emulate: list[str | Path], folder: Path) -> list[str]:
    (toolkit,) = FRAMEWORKS.glob("lib/python*/site-packages/nvidia/cu13")
    ours, theirs = folder / "cuda", folder / "opencl"
    nvcc: list[str | Path] = [toolkit / "bin/nvcc", "-O2", "-arch=sm_90", "-L", toolkit / "lib"]
    subprocess.run([*emulate, *nvcc, HERE / "empty_launch.cu", "-o", ours], check=True, capture_output=True)
    subprocess.run(["c++", "-O2", "-x", "c++", HERE / "empty_launch.cu", "-lOpenCL", "-o", theirs], check=True)
    rounds = [
        [timing.reported_figures(command)["seconds"] for command in ([*emulate, ours], [theirs])] for _ in range(7)
    ]
    return [
        "An empty launch and its wait",
        *(timing.duration(statistics.median(times)) for times in zip(*rounds, strict=True)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    emulate: list[str | Path] = [parser.parse_args().build.resolve() / "assay", "emulate", "--"]
    with tempfile.TemporaryDirectory() as folder:
        launches = compare_launches(emulate, Path(folder))
    timing.print_table([["Work", "Under `emulate`", "The import alone, or PoCL"], *compare_starts(emulate), launches])


if __name__ == "__main__":
    main()
