"""Measures `diff --host` and `diff --exact` over 2^32 inputs on a GPU. Start-up is timed apart, on 2^24 of them."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import timing

SOURCE = Path(__file__).with_name("host_function.c")
FEW = ["--range", "a=0x20000000:0x20ffffff"]


def times_in_turn(sweep: timing.Command, *others: timing.Command) -> list[str]:
    """The sweep's without its start-up, that start-up, and those of the others."""
    whole, start, *rest = timing.medians_in_turn([sweep, [*sweep, *FEW], *others], 5)
    return [timing.duration(seconds) for seconds in (whole - start, start, *rest)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    diff: timing.Command = [parser.parse_args().build.resolve() / "assay", "diff", "--all", "-d", "cuda"]
    rows = [["Side B", "Sweep", "Start-up", "The function alone"]]
    with tempfile.TemporaryDirectory() as folder:
        alone = Path(folder) / "alone"
        subprocess.run(["cc", "-O2", "-march=native", "-fopenmp", SOURCE, "-o", alone, "-lm"], check=True)
        for name, words, snippet in (("cheap", "`~a`", "not.b32 d, a"), ("costly", "`exp2f`", "ex2.approx.f32 d, a")):
            sweep = [*diff, snippet, "--host", f"{SOURCE}:{name}", "--nan", "any", "--ulp", "2"]
            rows.append([f"`--host` with {words}", *times_in_turn(sweep, [alone, name])])
    times = times_in_turn([*diff, "ex2.approx.f32 d, a", "--exact", "exp2", "--ulp", "2"])
    timing.print_table([*rows, ["`--exact exp2`", *times, ""]])


if __name__ == "__main__":
    main()
