"""Fits the special-function unit's coefficients to sweeps of a chip, and prints src/number/sfu_tables.hpp.

In each segment the unit forms  constant + linear * k + quadratic * square(k)  and truncates it. Each result thus
confines that sum to an interval. Least squares finds the two slopes, and the intervals then pin the constant.
The fit fails unless it gives every result that was measured.
"""

import argparse
import itertools
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

OFFSET_BITS = 17
DROPPED_COLUMNS = 19
SUM_FRACTION_BITS = 40
FRACTION_BITS = 23
TANH_FRACTION_BITS = 48

QUARTER_TURN = "cvt.rn.f32.u32 x,a; add.rn.f32 x,x,0.5; mul.rn.f32 x,x,0f34490fdb; sin.approx.ftz.f32 d,x"
SWEEPS = {
    "rcp": ("rcp.approx.ftz.f32 d,a", "a=0x3f800000:0x3fffffff"),
    "rsq": ("rsqrt.approx.ftz.f32 d,a", "a=0x3f800000:0x407fffff"),
    "sqrt": ("sqrt.approx.ftz.f32 d,a", "a=0x3f800000:0x407fffff"),
    "ex2": ("ex2.approx.ftz.f32 d,a", "a=0x3f800000:0x3fffffff"),
    "lg2": ("lg2.approx.ftz.f32 d,a", "a=0x3f000000:0x3fffffff"),
    "sin": (QUARTER_TURN, "a=0:8388607"),
    "tanh": ("tanh.approx.f32 d,a", "a=0x3b800000:0x40ffffff"),
}


@dataclass
class Bounds:
    """The sum at each argument is at least `low` and below `high`. An argument is a segment's number above k."""

    arguments: Integers
    low: Integers
    high: Integers


def truncated_squares() -> Integers:
    """k x k for each k, from the partial products of weight 2^19 and up alone, in units of 2^19."""
    k = np.arange(1 << OFFSET_BITS, dtype=np.int64)
    total = np.zeros_like(k)
    for i in range(OFFSET_BITS):
        for j in range(i, OFFSET_BITS):
            weight = 2 * i if i == j else i + j + 1
            if weight >= DROPPED_COLUMNS:
                total += ((k >> i) & (k >> j) & 1) << (weight - DROPPED_COLUMNS)
    return total


SQUARES = truncated_squares()


def bounds_of(arguments: Integers, results: NDArray[np.float32], fraction_bits: int, finest: int = 1) -> Bounds:
    """For results that are the sum cut to 24 bits, and to a multiple of `finest`."""
    low = np.ldexp(results.astype(np.float64), fraction_bits).astype(np.int64)
    steps = np.ldexp(np.spacing(results).astype(np.float64), fraction_bits).astype(np.int64)
    return Bounds(arguments, low, low + np.maximum(steps, finest))


def roundest(low: int, high: int) -> int:
    """The number from `low` up to, but without, `high` that has the most trailing zeros."""
    return next(value for zeros in range(62, -1, -1) if (value := -(-low >> zeros) << zeros) < high)


def fit_segment(k: Integers, low: Integers, high: Integers) -> tuple[int, int, int]:
    weights = 1 / (high - low)
    terms = np.stack([np.ones_like(k), k, SQUARES[k]], axis=1) * weights[:, None]
    estimate = np.linalg.lstsq(terms, ((low + high - 1) / 2 - low[0]) * weights, rcond=None)[0]
    tried = set()
    # The chip's coefficients are short, so the coarsest that fit are taken.
    for linear_step, quadratic_step in itertools.product([1 << bits for bits in range(12, -1, -1)], repeat=2):
        linear = round(estimate[1] / linear_step) * linear_step
        quadratic = round(estimate[2] / quadratic_step) * quadratic_step
        if (linear, quadratic) in tried:
            continue
        tried.add((linear, quadratic))
        rest = linear * k + quadratic * SQUARES[k]
        first, end = int((low - rest).max()), int((high - rest).min())
        if first < end:
            return roundest(first, end), linear, quadratic
    raise SystemExit(f"no coefficients near {estimate[1:]} give all of a segment's results")


def fit(bounds: Bounds) -> Iterator[tuple[int, int, int]]:
    order = np.argsort(bounds.arguments, kind="stable")
    segments = bounds.arguments[order] >> OFFSET_BITS
    for chosen in np.split(order, np.flatnonzero(np.diff(segments)) + 1):
        yield fit_segment(bounds.arguments[chosen] % (1 << OFFSET_BITS), bounds.low[chosen], bounds.high[chosen])


def joined(parts: list[Bounds]) -> Bounds:
    return Bounds(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("arguments", "low", "high")))


def logarithm_bounds(results: NDArray[np.float32]) -> Bounds:
    """Below 1 the result's magnitude is the complement of the sum. The unit treats 1 itself specially."""
    arguments = np.arange(1 << FRACTION_BITS, dtype=np.int64)
    below = bounds_of(arguments, np.abs(results[: len(arguments)]), SUM_FRACTION_BITS, 16)
    above = bounds_of(arguments[1:], results[len(arguments) + 1 :], SUM_FRACTION_BITS, 16)
    one = 1 << SUM_FRACTION_BITS
    return joined([Bounds(arguments, one - below.high, one - below.low), above])


def sine_bounds(results: NDArray[np.float32]) -> Bounds:
    step, turns_per_radian = np.array([0x34490FDB, 0x3E22F983], np.uint32).view(np.float32)
    angles = (np.arange(len(results), dtype=np.float32) + np.float32(0.5)) * step
    arguments = np.ldexp(angles.astype(np.float64) * float(turns_per_radian), 25).astype(np.int64)
    inside = arguments < 1 << FRACTION_BITS
    return bounds_of(arguments[inside], results[inside], SUM_FRACTION_BITS)


def tanh_bounds(results: NDArray[np.float32]) -> tuple[Bounds, list[int]]:
    """Each binade has a power of two of segments, and ignores the fraction bits below k."""
    parts = []
    segment_bits: list[int] = []
    for binade in results.reshape(-1, 1 << FRACTION_BITS):
        ignored = next(bits for bits in range(6, -1, -1) if not np.ptp(binade.reshape(-1, 1 << bits), axis=1).any())
        first = sum(1 << bits for bits in segment_bits) << OFFSET_BITS
        arguments = first + np.arange(len(binade) >> ignored, dtype=np.int64)
        parts.append(bounds_of(arguments, binade[:: 1 << ignored], TANH_FRACTION_BITS))
        segment_bits.append(FRACTION_BITS - OFFSET_BITS - ignored)
    return joined(parts), segment_bits


def all_bounds(sweeps: dict[str, NDArray[np.float32]]) -> dict[str, Bounds]:
    def in_order(name: str, first: int = 0, step: int = 1, scale: int = 0) -> Bounds:
        arguments = np.arange(first, len(sweeps[name]), dtype=np.int64) * step
        return bounds_of(arguments, sweeps[name][first:], SUM_FRACTION_BITS - scale)

    return {
        "reciprocal": in_order("rcp", step=2),
        "reciprocal_root": in_order("rsq", first=1),  # The unit treats 1 specially.
        "root": in_order("sqrt"),
        "power": in_order("ex2", scale=1),
        "logarithm": logarithm_bounds(sweeps["lg2"]),
        "sine": sine_bounds(sweeps["sin"]),
    }


def print_table(name: str, bounds: Bounds) -> None:
    entries = [f"{{{constant:#x}, {linear}, {quadratic}}}," for constant, linear, quadratic in fit(bounds)]
    print(f"\ninline constexpr Segment {name}_segments[] = {{")
    for first in range(0, len(entries), 3):
        print("    " + " ".join(entries[first : first + 3]))
    print("};")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assay", type=Path, help="the program")
    parser.add_argument("folder", type=Path, help="where the sweeps are kept; those that are missing are run")
    parser.add_argument("-d", "--device", default="cuda")
    arguments = parser.parse_args()
    sweeps = {}
    for name, (snippet, inputs) in SWEEPS.items():
        path = arguments.folder / f"{name}.npy"
        if not path.exists():
            command = ["run", snippet, "--all", "--range", inputs, "-d", arguments.device, "-o", path]
            subprocess.run([arguments.assay, *command], check=True)
        sweeps[name] = np.load(path)

    print("#pragma once\n")
    print("// Made by tools/fit_sfu.py from sweeps of a Hopper GPU; number/sfu.cpp says how they are used.")
    print("\n#include <cstdint>\n\nnamespace assay::sfu {\n")
    print("struct Segment {\n    double constant;\n    int32_t linear;\n    int32_t quadratic;\n};\n")
    print("// clang-format off")
    tanh, segment_bits = tanh_bounds(sweeps["tanh"])
    print(f"inline constexpr uint32_t tanh_segment_bits[] = {{{', '.join(map(str, segment_bits))}}};")
    for name, bounds in (all_bounds(sweeps) | {"tanh": tanh}).items():
        print_table(name, bounds)
    print("// clang-format on\n\n}  // namespace assay::sfu")


if __name__ == "__main__":
    main()
