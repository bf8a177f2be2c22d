"""Runs assay, a minimal driver-API program and CuPy side by side on a Hopper GPU, with compile caches off."""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import timing

WORK = {
    "first": "New process to first answer",
    "new_snippet": "New snippet, 1,024 rows, warm worker",
    "known_snippet": "Known snippet, 1,024 rows, C++ API through the worker",
    "sweep_agree": "2^32 sweep that agrees: `rcp.rn.f32`, `div.rn.f32` of 1",
    "sweep_agree_cheap": "2^32 sweep that agrees: `not.b32`, `xor.b32` with -1",
    "sweep_differ": "2^32 sweep that differs: `rcp.approx.ftz.f32`, `rcp.rn.f32`",
}

RUNTIME_WORK = {
    "launches": "1,000 small launches on a stream",
    "graph": "Replay of a graph of them",
    "sass": "New SASS variant, 1,024 rows, C++ API through the worker",
}


def compare_latencies(build: Path) -> None:
    cupy: timing.Command = [sys.executable, Path(__file__).with_name("gpu_cupy.py")]
    programs: list[timing.Command] = [[build / "bench_gpu_product"], [build / "bench_gpu_floor"], cupy]
    product, floor, peer = (timing.reported_figures(program) for program in programs)
    first: timing.Command = [build / "assay", "run", "fma.rn.f32 d, a, b, 0.5", "a=1.5", "b=1.5", "-d", "cuda"]
    product["first"], floor["first"] = timing.medians_in_turn([first, [build / "bench_gpu_floor", "first"]], 7)
    (peer["first"],) = timing.medians_in_turn([[*cupy, "first"]], 3)

    rows = [["Work", "assay", "Floor", "Ratio", "CuPy"]]
    for key, words in WORK.items():
        times = [timing.duration(figures[key]) for figures in (product, floor, peer)]
        rows.append([words, times[0], times[1], f"{product[key] / floor[key]:.2f}", times[2]])
    timing.print_table(rows)


def compare_function(build: Path, folder: Path) -> None:
    source = Path(__file__).with_name("gpu_function.cu")
    subprocess.run(["nvcc", "-std=c++20", "-arch=native", source, "-o", folder / "floor"], check=True)
    own = timing.reported_figures([build / "bench_gpu_product", "function"])
    floor = timing.reported_figures([folder / "floor"])
    if own["count"] != floor["count"]:
        raise SystemExit(f"the sweep of tanhf counted {own['count']}, not {floor['count']}")
    times = [timing.duration(figures["seconds"]) for figures in (own, floor)]
    print(f"\n2^32 sweep of tanhf: {times[0]}; floor: {times[1]} ({own['seconds'] / floor['seconds']:.2f} times)")


def compare_runtime(build: Path) -> None:
    figures = timing.reported_figures([build / "bench_gpu_runtime"])
    rows = [["Work", "assay", "Driver API", "Ratio"]]
    for key, words in RUNTIME_WORK.items():
        own, floor = figures[key], figures[f"{key}_floor"]
        rows.append([words, timing.duration(own), timing.duration(floor), f"{own / floor:.2f}"])
    print()
    timing.print_table(rows)


def compare_streaming(build: Path, folder: Path) -> None:
    source, copy, result = (folder / name for name in ("in.npy", "copy.npy", "out.npy"))
    inputs = np.random.default_rng(0).random((100_000_000, 2), np.float32)
    np.save(source, inputs)
    command: timing.Command = [build / "assay", "run", "add.f32 d, a, b", "--rows", source, "-o", result, "-d", "cuda"]
    run_seconds, copy_seconds = [], []
    for _ in range(5):
        run_seconds.append(timing.wall_seconds(command))
        result.unlink()
        copy_seconds.append(timing.wall_seconds(["cp", "--reflink=never", source, copy]))
        copy.unlink()
    own, worker = timing.peak_mib(command)
    if not np.array_equal(np.load(result), inputs[:, 0] + inputs[:, 1]):
        raise SystemExit("the streamed sums are wrong")
    run, copied = statistics.median(run_seconds), statistics.median(copy_seconds)
    print(
        f"\n100 million rows, .npy to .npy: {timing.duration(run)}; cp of the input: {timing.duration(copied)} "
        f"({copied / run:.2f} of its rate); memory: {own:.0f} MiB, and {worker:.0f} MiB in the worker"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build.resolve()
    timing.turn_caches_off()
    subprocess.run([build / "assay", "devices"], check=True)
    compare_latencies(build)
    compare_runtime(build)
    with tempfile.TemporaryDirectory() as folder:
        compare_function(build, Path(folder))
        compare_streaming(build, Path(folder))


if __name__ == "__main__":
    main()
