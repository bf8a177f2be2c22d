"""Times whole kernels under `assay emulate` with and without the checks for hazards, and weighs what those keep."""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import timing

HERE = Path(__file__).parent
KERNELS = ["saxpy", "stencil", "transpose", "softmax", "product", "histogram", "scatter", "scan", "sort"]
ROUNDS_BY_SIZE = {1: 5, 10: 1}


def compare(assay: Path, program: list[str | Path], rounds: int) -> list[str]:
    commands: list[timing.Command] = [[assay, "emulate", *options, "--", *program] for options in (["--unchecked"], [])]
    runs = [[timing.reported_figures(command) for command in commands] for _ in range(rounds)]
    plain, checked = (statistics.median(run["seconds"] for run in side) for side in zip(*runs, strict=True))
    extra = runs[0][1]["peak"] - runs[0][0]["peak"]
    return [timing.duration(plain), f"{checked / plain:.1f}", f"{extra:,.0f} of {runs[0][0]['touched']:,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    (toolkit,) = (HERE.parent / ".venv").glob("lib/python*/site-packages/nvidia/cu13")
    titles = ["Unchecked", "Checked, times that", "MiB more, of those touched"]
    table = [["Kernel", *(f"{title} ({size}M)" for size in ROUNDS_BY_SIZE for title in titles)]]
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "hazards")
        nvcc: list[str | Path] = [toolkit / "bin/nvcc", "-O2", "-arch=sm_90", "-L", toolkit / "lib"]
        subprocess.run([assay, "emulate", "--", *nvcc, HERE / "hazards.cu", "-o", program], check=True)
        for kernel in KERNELS:
            sizes = [compare(assay, [program, kernel, str(size)], rounds) for size, rounds in ROUNDS_BY_SIZE.items()]
            table.append([kernel, *(cell for size in sizes for cell in size)])
    timing.print_table(table)


if __name__ == "__main__":
    main()
