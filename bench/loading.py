"""Times PTX as written, on modules of more and more kernels, each with an assert, as nvcc writes them."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

import timing

KERNEL = 'extern "C" __global__ void k{0}(unsigned* p) {{ assert(p[0] != {0} + 1); p[1] = p[0] + {0}; }}\n'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    if shutil.which("nvcc") is None:
        raise SystemExit("this needs nvcc")
    counts = [300, 3000]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "manifest.txt").write_text("kernel k0\nlaunch 1 1 1 1 1 1 0\nalloc 0 0x0 8\npointer 0 0 0\n")
        (folder / "args.bin").write_bytes(bytes(8))
        (folder / "alloc-0.bin").write_bytes(bytes(8))
        commands: list[timing.Command] = []
        for count in counts:
            source, module = folder / f"{count}.cu", folder / f"{count}.ptx"
            source.write_text("#include <cassert>\n" + "".join(map(KERNEL.format, range(count))))
            subprocess.run(["nvcc", "-arch=sm_90", "-ptx", source, "-o", module], check=True)
            commands.append(
                [assay, "replay", folder, "--module", module, "-d", "model:ptx", "--iterations=1", "--timeout=600"]
            )
        times = timing.medians_in_turn(commands, 7)
    rows = [
        [f"{count:,}", timing.duration(time), f"{time / times[0]:.1f}"]
        for count, time in zip(counts, times, strict=True)
    ]
    timing.print_table([["Kernels", "Time", "Ratio"], *rows])


if __name__ == "__main__":
    main()
