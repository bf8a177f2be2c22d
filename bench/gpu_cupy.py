"""The rows of the speed table as a CuPy user would write them. With "first", gives one answer and exits."""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

ROWS = 1024


def measure(name: str, repetitions: int, work: Callable[[int], object]) -> None:
    work(0)
    seconds = []
    for repetition in range(1, repetitions + 1):
        start = time.perf_counter()
        work(repetition)
        seconds.append(time.perf_counter() - start)
    print(name, statistics.median(seconds))


def rows_kernel(variant: int) -> Any:
    source = f"""extern "C" __global__ void k(const float* in, float* out) {{
        int i = blockIdx.x * 128 + threadIdx.x;
        asm("fma.rn.f32 %0, %1, %2, {variant}.5;" : "=f"(out[i]) : "f"(in[i]), "f"(in[i + {ROWS}]));
    }}"""
    return cupy.RawKernel(source, "k")


def run_rows(kernel: Any, inputs: Any) -> Any:
    outputs = cupy.empty(ROWS, np.float32)
    kernel((ROWS // 128,), (128,), (cupy.asarray(inputs), outputs))
    return outputs.get()


def measure_sweep(name: str, first: str, second: str, expected: int) -> None:
    """Generates, runs and counts with array operations, a part at a time."""
    part = 1 << 28
    sides = [
        cupy.ElementwiseKernel("uint32 a", "uint32 d", f'asm("{text};" : "=r"(d) : "r"(a))') for text in (first, second)
    ]

    def sweep(_: int) -> None:
        count = 0
        for start in range(0, 1 << 32, part):
            inputs = cupy.arange(part, dtype=np.uint32) + np.uint32(start)
            count += int(cupy.count_nonzero(sides[0](inputs) != sides[1](inputs)))
        if count != expected:
            raise SystemExit(f"{name} counted {count}")

    measure(name, 3, sweep)


def main() -> None:
    inputs = np.full(2 * ROWS, 1.5, np.float32)
    known = rows_kernel(0)
    answer = run_rows(known, inputs)[0]
    if sys.argv[1:] == ["first"]:
        print(answer)
        return
    measure("new_snippet", 15, lambda variant: run_rows(rows_kernel(variant + 1), inputs))
    measure("known_snippet", 2001, lambda _: run_rows(known, inputs))
    measure_sweep("sweep_agree", "rcp.rn.f32 %0, %1", "div.rn.f32 %0, 1.0, %1", 0)
    measure_sweep("sweep_agree_cheap", "not.b32 %0, %1", "xor.b32 %0, %1, -1", 0)
    measure_sweep("sweep_differ", "rcp.approx.ftz.f32 %0, %1", "rcp.rn.f32 %0, %1", 604832428)


if __name__ == "__main__":
    main()
