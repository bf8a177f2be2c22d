"""Times the model beside that of another build of assay, such as a release: 2^32 sweeps, and one-line questions."""

import argparse
import itertools
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import timing

RECORDING = Path(__file__).resolve().parent.parent / "data" / "hopper.recording"
RECORDED = ["rcp.approx.ftz.f32", "rcp.approx.f32", "ex2.approx.f32"]
PAIRS = [("not.b32 d, a", "xor.b32 d, a, -1", 0), ("rcp.approx.ftz.f32 d, a", "rcp.rn.f32 d, a", 1)]
QUESTIONS = 101


def row(work: str, ours: float, theirs: float) -> list[str]:
    return [work, timing.duration(ours), timing.duration(theirs), f"{ours / theirs:.2f}"]


def sweep_rows(programs: list[Path]) -> list[list[str]]:
    sweeps = [(f"`{name}`, with its digest", ["check", str(RECORDING), "--only", name], 0) for name in RECORDED]
    sweeps += [(f"`{a}` against `{b}`", ["diff", a, b, "--all"], status) for a, b, status in PAIRS]
    return [
        row(work, *timing.medians_in_turn([[program, *words, "-d", "model"] for program in programs], 3, status))
        for work, words, status in sweeps
    ]


def question(program: Path, number: int) -> timing.Command:
    return [program, "run", f"div.full.f32 q, a, b; add.u32 n, m, {number}", "a=66", "b=33", "m=1", "-d", "model"]


def compiler_commands(program: Path, folder: Path) -> list[timing.Command]:
    """What the model runs for a new question."""
    shown = subprocess.run([*question(program, 0), "--show-code"], capture_output=True, text=True, check=True).stderr
    source, compiled, linked = (folder / name for name in ("k.ptx", "k.cubin", "linked.cubin"))
    source.write_text("\n".join(itertools.takewhile(lambda line: line != "assay_rows:", shown.splitlines())))
    tools = program.parent / "nvidia" / "cu13" / "bin"
    return [
        [tools / "ptxas", "--gpu-name=sm_90a", "--compile-only", "-O3", source, "-o", compiled],
        [tools / "nvlink", "--arch=sm_90a", compiled, "-o", linked],
    ]


def question_rows(ours: Path, theirs: Path, folder: Path) -> list[list[str]]:
    others = [question(ours, 0), question(theirs, 0), *compiler_commands(ours, folder)]
    rounds = [
        [timing.wall_seconds(command) for command in [question(ours, number), *others]]
        for number in range(1, QUESTIONS + 1)
    ]
    new, cached, before, compiling, linking = map(statistics.median, zip(*rounds, strict=True))
    return [
        row("A question whose code is cached", cached, before),
        row("What a new question adds, against ptxas and nvlink alone", new - cached, compiling + linking),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("other", type=Path, help="the other build's program")
    arguments = parser.parse_args()
    ours, theirs = arguments.build.resolve() / "assay", arguments.other.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ASSAY_CACHE"] = folder
        rows = [*question_rows(ours, theirs, Path(folder)), *sweep_rows([ours, theirs])]
    timing.print_table([["Work", "This build", "The other", "Ratio"], *rows])


if __name__ == "__main__":
    main()
