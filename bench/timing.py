"""Times whole commands, and prints tables."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

Command = Sequence[str | Path]


def wall_seconds(command: Command, expected_status: int = 0) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != expected_status:
        raise SystemExit(f"{command} ended with status {done.returncode}: {done.stderr.decode()}")
    return seconds


def medians_in_turn(commands: Sequence[Command], repetitions: int, expected_status: int = 0) -> list[float]:
    """The commands take turns, so that a drift of the machine touches all alike."""
    rounds = [[wall_seconds(command, expected_status) for command in commands] for _ in range(repetitions)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def status_mib(process: int, fields: Sequence[str]) -> float:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.split(":")[0] in fields) / 1024


def peak_mib(command: Command) -> tuple[float, float]:
    """The peak resident memory of a command and of its child, if it has one."""
    own = child = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                own = max(own, status_mib(process.pid, ["VmHWM"]))
                for number in Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split():
                    child = max(child, status_mib(int(number), ["RssAnon", "RssShmem"]))
            except OSError:
                continue
            time.sleep(0.002)
    return own, child


def reported_figures(command: Command) -> dict[str, float]:
    """Runs a program that prints lines of NAME NUMBER."""
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {line.split()[0]: float(line.split()[1]) for line in output.splitlines()}


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |")


def turn_caches_off() -> None:
    os.environ.update(ASSAY_CACHE="off", CUDA_CACHE_DISABLE="1", CUPY_CACHE_IN_MEMORY="1")
