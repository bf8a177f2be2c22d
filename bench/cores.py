"""Times whole kernels under `assay emulate` on one core and on eight."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

import timing
from kernels import KERNELS, arguments_for, build_for_cuda

CORES = 8
ROUNDS = 5


def wall_seconds(command: timing.Command, cores: int) -> float:
    os.environ["ASSAY_THREADS"] = str(cores)
    return timing.reported_figures(command)["wall"]


def speed_up(command: timing.Command) -> float:
    runs = [[wall_seconds(command, cores) for cores in (1, CORES)] for _ in range(ROUNDS)]
    alone, together = (statistics.median(side) for side in zip(*runs, strict=True))
    return float(alone / together)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    if (os.cpu_count() or 1) < CORES:
        raise SystemExit(f"this benchmark needs {CORES} cores")
    gains = {}
    with tempfile.TemporaryDirectory() as folder:
        program = build_for_cuda(assay, Path(folder))
        for name in KERNELS:
            gains[name] = [
                speed_up([assay, "emulate", *options, "--", program, *arguments_for(name)])
                for options in (["--unchecked"], [])
            ]
    gains["Geometric mean"] = [statistics.geometric_mean(side) for side in zip(*gains.values(), strict=True)]
    rows = [[name, *(f"{gain:.1f}" for gain in both)] for name, both in gains.items()]
    timing.print_table([["Kernel", "Unchecked", "Checked"], *rows])


if __name__ == "__main__":
    main()
