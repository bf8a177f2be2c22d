"""Measures AMD's model: a million rows through one `oracle` and through many, and a sweep beside the PTX model's."""

import argparse
import random
import shlex
import tempfile
from pathlib import Path

import timing

ROWS = 1 << 20
ROWS_A_START = 1024
MODES = shlex.split("--ieee 0 --dx10-clamp 1 --denorm32 0 --denorm16 3 --round32 0 --round16 0 --fp16-overflow 0")


def oracle_times(assay: Path, folder: Path) -> tuple[float, float]:
    numbers = random.Random(0)
    lines = [" ".join(hex(numbers.getrandbits(32)) for _ in range(4)) + "\n" for _ in range(ROWS)]
    (folder / "body.s").write_text("v_fma_f32 v10, v4, v5, v6\n")

    def seconds_for(rows: list[str]) -> float:
        (folder / "rows.txt").write_text("".join(rows))
        return timing.wall_seconds([assay, "oracle", folder / "body.s", folder / "rows.txt", *MODES, "-d", "model"])

    seconds_for(lines[:1])  # Both find the code in the cache.
    at_once = sorted(seconds_for(lines) for _ in range(3))[1]
    return at_once, sum(seconds_for(lines[first : first + ROWS_A_START]) for first in range(0, ROWS, ROWS_A_START))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    with tempfile.TemporaryDirectory() as folder:
        results = {"2^20 rows through one `oracle`, against one for each 1,024": oracle_times(assay, Path(folder))}
    sweeps = {
        "`v_add_f32`": ("v_add_f32 v10, v4, v4", "v_mul_f32 v10, 2.0, v4", "add.f32 d, a, a", "mul.f32 d, a, 2.0"),
        "`v_not_b32`": ("v_not_b32 v10, v4", "v_xor_b32 v10, -1, v4", "not.b32 d, a", "xor.b32 d, a, -1"),
    }
    for name, codes in sweeps.items():
        commands: list[timing.Command] = [
            [assay, "diff", *pair, "--all", "-d", "model"] for pair in (codes[:2], codes[2:])
        ]
        amd, ptx = timing.medians_in_turn(commands, 3)
        results[f"2^32 sweep of {name} and its like, against PTX"] = (amd, ptx)
    rows = [
        [work, timing.duration(own), timing.duration(other), f"{own / other:.2f}"]
        for work, (own, other) in results.items()
    ]
    timing.print_table([["Work", "Time", "The other", "Ratio"], *rows])


if __name__ == "__main__":
    main()
