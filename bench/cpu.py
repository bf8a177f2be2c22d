"""Measures the model: 2^32 sweeps of the special functions beside a loop over exp2f, start-up, and memory."""

import argparse
import os
from pathlib import Path

import timing

FUNCTIONS = ["rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos"]
INSTRUCTIONS = [f"{name}.approx{ftz}.f32" for name in FUNCTIONS for ftz in (".ftz", "")] + ["tanh.approx.f32"]
RECORDING = Path(__file__).resolve().parent.parent / "data" / "hopper.recording"
INPUTS = 2**32


def compare_sweeps(build: Path) -> None:
    """Each sweep generates all inputs, runs them and takes their digest, which must be the chip's."""
    cores = len(os.sched_getaffinity(0))
    loop = timing.reported_figures([build / "bench_cpu_exp2f"])
    yardstick = loop["evaluations"] / loop["seconds"]
    rows = [["Work", f"Time on {cores} cores", "Million a second, per core", "Against the loop"]]
    rows.append(["Scalar loop over `exp2f`", "", f"{yardstick / 1e6:.0f}", "1.00"])
    for instruction in INSTRUCTIONS:
        seconds = timing.wall_seconds([build / "assay", "check", RECORDING, "-d", "model", "--only", instruction])
        rate = INPUTS / seconds / cores
        rows.append([f"`{instruction}`", timing.duration(seconds), f"{rate / 1e6:.0f}", f"{rate / yardstick:.2f}"])
    timing.print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build.resolve()
    compare_sweeps(build)

    question: timing.Command = [build / "assay", "run", "div.full.f32 q, a, b", "a=66", "b=33", "-d", "model"]
    answer, start = timing.medians_in_turn([question, [build / "assay", "--version"]], 201)
    print(f"\nOne-line question: {timing.duration(answer)}; --version: {timing.duration(start)} ({answer / start:.2f})")

    sweep: timing.Command = [
        build / "assay",
        "diff",
        "rcp.approx.ftz.f32 d, a",
        "rcp.rn.f32 d, a",
        "--all",
        "-d",
        "model",
    ]
    seconds = timing.wall_seconds(sweep, expected_status=1)
    print(f"diff of rcp.approx.ftz.f32 and rcp.rn.f32: {timing.duration(seconds)}, {timing.peak_mib(sweep)[0]:.0f} MiB")


if __name__ == "__main__":
    main()
