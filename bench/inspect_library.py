"""Times `inspect` and cuobjdump in turn on the toolkit's cuBLASLt. It needs no GPU."""

import argparse
import os
import shutil
from pathlib import Path

import timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    library = toolkit / "lib64/libcublasLt.so"
    cuobjdump = shutil.which("cuobjdump") or shutil.which("cuobjdump", path=toolkit / "bin")
    if cuobjdump is None or not library.exists():
        raise SystemExit(f"this needs cuobjdump and {library}")
    commands: dict[str, timing.Command] = {
        "`cuobjdump --dump-resource-usage`": [cuobjdump, "--dump-resource-usage", library],
        "`assay inspect`": [assay, "inspect", library],
        "`assay inspect --threads 128 --format json`": [assay, "inspect", library, "--threads=128", "--format=json"],
    }
    times = timing.medians_in_turn(list(commands.values()), 7)
    rows = [["Command", "Time", "Speed-up", "Peak memory"]]
    for (words, command), seconds in zip(commands.items(), times, strict=True):
        memory = timing.peak_mib(command)[0]
        rows.append([words, timing.duration(seconds), f"{times[0] / seconds:.1f}", f"{memory:,.0f} MiB"])
    timing.print_table(rows)


if __name__ == "__main__":
    main()
