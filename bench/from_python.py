"""Runs 1,024 rows from NumPy to NumPy, through assay's module and through CuPy in turn, with compile caches off."""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import timing


def medians_in_turn(works: list[Callable[[int], object]], rounds: int, each: int) -> list[float]:
    seconds: list[list[float]] = [[] for _ in works]
    for first in range(1, rounds * each, each):
        for work, own in zip(works, seconds, strict=True):
            for number in range(first, first + each):
                start = time.perf_counter()
                work(number)
                own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    sys.path.insert(0, str(parser.parse_args().build.resolve() / "python"))
    timing.turn_caches_off()
    import assay
    from gpu_cupy import ROWS, rows_kernel, run_rows

    inputs = np.random.default_rng(0).random(2 * ROWS, np.float32)
    a, b = inputs[:ROWS], inputs[ROWS:]
    kernel = rows_kernel(0)

    def ours(snippet: str) -> object:
        return assay.run(snippet, a=a, b=b, device="cuda")["d"]

    known = "fma.rn.f32 d, a, b, 0.5"
    np.testing.assert_array_equal(ours(known), run_rows(kernel, inputs))
    figures = {
        "Known snippet": medians_in_turn([lambda _: ours(known), lambda _: run_rows(kernel, inputs)], 7, 301),
        "New snippet": medians_in_turn(
            [lambda n: ours(f"fma.rn.f32 d, a, b, {n}.5"), lambda n: run_rows(rows_kernel(n), inputs)], 3, 5
        ),
    }
    rows = [[work, *map(timing.duration, pair), f"{pair[0] / pair[1]:.2f}"] for work, pair in figures.items()]
    timing.print_table([["1,024 rows, from Python", "assay", "CuPy", "Ratio"], *rows])


if __name__ == "__main__":
    main()
