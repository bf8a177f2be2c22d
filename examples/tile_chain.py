"""Validates a port of a WMMA kernel to mma.sync, as a porter would:

    python3 examples/tile_chain.py build/assay FOLDER [-d DEVICE] [--gfx1201]

For each chain length it writes a fixture, replays tile_chain.ptx on it, requires the two tensor-core paths to be
identical, and measures their error against scalar code. The outcome is FOLDER/validation.json.
With --gfx1201 it builds tile_chain.hip with clang, whose paths are WMMA through LDS and WMMA on direct loads.
"""

import argparse
import json
import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

TILES = 64
ELEMENTS = TILES * 16 * 16
CHAINS = (1, 2, 4, 8)
A, B, WMMA, MMA, SCALAR = range(5)  # The allocations, in the order of the kernel's parameters.


def write_fixture(folder: Path, chain: int) -> None:
    numbers = random.Random(0)
    tiles = [struct.pack(f"<{ELEMENTS}e", *(numbers.uniform(-1, 1) for _ in range(ELEMENTS))) for _ in (A, B)]
    unwritten = struct.pack("<f", float("nan")) * ELEMENTS
    manifest = ["kernel tile_chain", f"launch {TILES} 1 1 32 1 1 0"]
    folder.mkdir(parents=True, exist_ok=True)
    for number, contents in enumerate([*tiles, unwritten, unwritten, unwritten]):
        (folder / f"alloc-{number}.bin").write_bytes(contents)
        manifest += [f"alloc {number} 0x0 {len(contents)}", f"pointer {8 * number} {number} 0"]
    (folder / "args.bin").write_bytes(struct.pack("<5QI", 0, 0, 0, 0, 0, chain))
    (folder / "manifest.txt").write_text("\n".join(manifest) + "\n")


def ask(assay: Path, *arguments: str | Path) -> Any:
    done = subprocess.run([assay, *arguments, "--format", "json"], stdout=subprocess.PIPE, check=False)
    if done.returncode > 1:
        raise SystemExit(done.returncode)
    return json.loads(done.stdout)


def build_for_amd(folder: Path) -> Path:
    module = folder / "tile_chain.co"
    folder.mkdir(parents=True, exist_ok=True)
    flags = "-x hip --offload-arch=gfx1201 --cuda-device-only --no-gpu-bundle-output -nogpulib -nogpuinc -O2"
    clang = shutil.which("clang-19") or "clang"
    subprocess.run([clang, *flags.split(), Path(__file__).with_suffix(".hip"), "-o", module], check=True)
    return module


def validate(assay: Path, module: Path, folder: Path, device: str, chain: int) -> dict[str, Any]:
    fixture, outputs = folder / f"fixture-{chain}", folder / f"outputs-{chain}"
    write_fixture(fixture, chain)
    flags: list[str | Path] = ["--module", module, "--output-dir", outputs, "--iterations", "1", "-d", device, "-q"]
    receipt = ask(assay, "replay", fixture, *flags)["replays"][0]["receipt"]

    def compare(reference: int, other: int) -> Any:
        files = [outputs / f"alloc-{number}.bin" for number in (reference, other)]
        layout = ["--type", "f32", "--shape", f"{TILES},16,16", "--unwritten", "nan"]
        return ask(assay, "compare", *files, *layout)["arrays"][0]

    port, baseline = compare(WMMA, MMA), compare(SCALAR, MMA)
    return {
        "chain": chain,
        "passed": port["same"] and baseline["non_finite"] == {"a": 0, "b": 0},
        "mma_against_wmma": port,
        "mma_against_scalar": baseline,
        "receipt": receipt,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("assay", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-d", "--device", default="")
    parser.add_argument("--gfx1201", action="store_true")
    arguments = parser.parse_args()
    module = build_for_amd(arguments.folder) if arguments.gfx1201 else Path(__file__).with_suffix(".ptx")
    results = [validate(arguments.assay, module, arguments.folder, arguments.device, chain) for chain in CHAINS]

    print("chain  differ from WMMA  differ from scalar  largest error  RMS error")
    for result in results:
        port, baseline = result["mma_against_wmma"], result["mma_against_scalar"]
        counts = f"{result['chain']:<7}{port['different']:<18}{baseline['different']:<20}"
        print(f"{counts}{baseline['max_abs']:<15.3g}{baseline['rms']:.3g}")
    passed = all(result["passed"] for result in results)
    (arguments.folder / "validation.json").write_text(json.dumps({"passed": passed, "chains": results}, indent=2))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
