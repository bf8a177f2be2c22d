"""Measures what `capture` costs a PyTorch program, and how fast captures and replays stream, on a GPU."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import timing

PROGRAM: timing.Command = [sys.executable, Path(__file__).with_name("capture_program.py")]
LOOPS = {"small": "Loop of tiny `add_`, bound by launches", "layers": "Loop of a transformer layer, 4,096 tokens"}


def compare_unselected(assay: Path, folder: Path) -> None:
    watched = [assay, "capture", "--kernel", "no_such_kernel", "-o", folder, "--", *PROGRAM, "loops"]
    rounds = [[timing.reported_figures(command) for command in ([*PROGRAM, "loops"], watched)] for _ in range(4)]
    rows = [["Work, with no launch selected", "Alone", "Under `capture`", "Cost"]]
    for key, words in LOOPS.items():
        alone, under = (min(pair[side][key] for pair in rounds) for side in (0, 1))
        rows.append([words, timing.duration(alone), timing.duration(under), f"{under / alone - 1:+.1%}"])
    timing.print_table(rows)


def disk_rates(folder: Path, size: int) -> tuple[float, float]:
    """Plain writes and then reads of as many bytes, which like assay's go through the page cache."""
    block = os.urandom(4 << 20)
    start = time.perf_counter()
    with (folder / "plain").open("wb", buffering=0) as file:
        for _ in range(size // len(block)):
            file.write(block)
    written = time.perf_counter()
    with (folder / "plain").open("rb", buffering=0) as file:
        while file.readinto(bytearray(len(block))):
            pass
    read = time.perf_counter()
    (folder / "plain").unlink()
    return size / (written - start) / 1e9, size / (read - written) / 1e9


def measure_streaming(assay: Path, folder: Path, gigabytes: int) -> list[str]:
    program = [*PROGRAM, str(gigabytes)]
    write_rate, read_rate = disk_rates(folder, gigabytes * 10**9)
    alone = timing.reported_figures(program)
    under = timing.reported_figures([assay, "capture", "--kernel", "neg", "--force", "-o", folder, "--", *program])
    stored = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    replay: timing.Command = [assay, "replay", folder, "-d", "cuda"]
    seconds = timing.wall_seconds(replay)
    return [
        f"{gigabytes} GB",
        f"{gigabytes / under['launch']:.2f} GB/s",
        f"{under['peak_mib'] - alone['peak_mib']:.0f} MiB",
        f"{stored / 1e9:.3f} GB",
        f"{gigabytes / seconds:.2f} GB/s",
        f"{timing.peak_mib(replay)[0]:.0f} MiB",
        f"{write_rate:.2f}, {read_rate:.2f} GB/s",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    assay = parser.parse_args().build.resolve() / "assay"
    subprocess.run([assay, "devices"], check=True)
    with tempfile.TemporaryDirectory() as name:
        compare_unselected(assay, Path(name))
        print()
        header = ["Memory", "Capture", "Added memory", "Stored", "Replay", "Its memory", "Plain write, read"]
        timing.print_table([header, *(measure_streaming(assay, Path(name), size) for size in (1, 10))])


if __name__ == "__main__":
    main()
