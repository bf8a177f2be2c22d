"""Runs ScoR's microbenchmarks (github.com/csl-iisc/ScoR) with `volatile` taken off their data, on both models."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path


def has_hazard(command: list[str | Path]) -> bool:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = "hazard: " in done.stderr
    if done.returncode != (3 if found else 0):
        raise SystemExit(done.stderr)
    return found


def write_fixture(folder: Path, source: str, ptx: str) -> None:
    groups, threads = (re.findall(rf"#define {name}\s+(\d+)", source)[0] for name in ("NBLOCKS", "TPERBLK"))
    (kernel,) = re.findall(r"\.entry (\w+)", ptx)
    manifest = f"kernel {kernel}\nlaunch {groups} 1 1 {threads} 1 1 0\nalloc 0 0x0 4\npointer 0 0 0\n"
    (folder / "manifest.txt").write_text(manifest)
    (folder / "args.bin").write_bytes(bytes(8))
    (folder / "alloc-0.bin").write_bytes(bytes(4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assay", type=Path)
    parser.add_argument("toolkit", type=Path, help="the folder with bin/nvcc")
    parser.add_argument("scor", type=Path, help="a checkout")
    arguments = parser.parse_args()
    emulate: list[str | Path] = [arguments.assay, "emulate", "--"]
    for path in sorted(arguments.scor.glob("microbenchmarks/src/*.cu")):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            source = path.read_text().replace("volatile ", "")
            (folder / "p.cu").write_text(source)
            nvcc = [arguments.toolkit / "bin/nvcc", "-arch=sm_90", "-L", arguments.toolkit / "lib", folder / "p.cu"]
            build = [*emulate, *nvcc, "--keep", "--keep-dir", folder, "-o", folder / "p"]
            subprocess.run(build, check=True, capture_output=True)
            write_fixture(folder, source, (folder / "p.ptx").read_text())
            compiled = has_hazard([*emulate, folder / "p"])
            as_written = has_hazard(
                [arguments.assay, "replay", folder, "--module", folder / "p.ptx", "-d", "model:ptx"]
            )
        print(path.stem, *("hazard" if found else "clean" for found in (compiled, as_written)), flush=True)


if __name__ == "__main__":
    main()
