"""Counts the programs that a hunt tries in a second, beside those that ptxas alone compiles."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import timing

PROGRAMS = 4000
COMPILED = 400

# As small as a random program can be, so that the compiler is at its fastest.
MODULE = """.version 8.0
.target sm_90a
.address_size 64
.entry k(.param .u64 p) {
.reg .b32 a;
.reg .b64 at;
ld.param.u64 at, [p];
ld.global.b32 a, [at];
neg.s32 a, a;
shl.b32 a, a, 3;
st.global.b32 [at], a;
}
"""


def compiled_a_second(ptxas: Path) -> float:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        module = Path(folder, "k.ptx")
        module.write_text(MODULE)
        commands = [[ptxas, "-arch=sm_90a", module, "-o", Path(folder, f"{n}.cubin")] for n in range(COMPILED)]
        start = time.perf_counter()
        list(pool.map(timing.wall_seconds, commands))
        return COMPILED / (time.perf_counter() - start)


def tried_a_second(assay: Path) -> float:
    start = time.perf_counter()
    command: timing.Command = [assay, "hunt", "-d", "model", "--programs", str(PROGRAMS), "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    return float(report["programs"]) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    build = parser.parse_args().build.resolve()
    alone = compiled_a_second(build / "nvidia/cu13/bin/ptxas")
    tried = tried_a_second(build / "assay")
    timing.print_table([["hunt", "ptxas alone", "Ratio"], [f"{tried:.0f}/s", f"{alone:.0f}/s", f"{tried / alone:.1f}"]])


if __name__ == "__main__":
    main()
