"""Measures 2^32 sweeps of GLSL beside their PTX twins, on an NVIDIA GPU."""

import argparse
from pathlib import Path

import timing

WORK = {
    "bits": "`~a` and `a ^ 0xffffffff`, which agree",
    "floats": "`a + a` and `a * 2.0`, which agree",
    "roots": "`sqrt(a)` and `a * inversesqrt(a)`, which differ",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    figures = timing.reported_figures([parser.parse_args().build.resolve() / "bench_gpu_vulkan"])
    rows = [["2^32 sweep", "GLSL", "PTX", "Ratio"]]
    for key, words in WORK.items():
        glsl, ptx = figures[key], figures[f"{key}_floor"]
        rows.append([words, timing.duration(glsl), timing.duration(ptx), f"{glsl / ptx:.2f}"])
    timing.print_table(rows)


if __name__ == "__main__":
    main()
