import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, SCALE, SERVED, children, command

import assay

CUBIN = ROOT / "tests/data/capture-v1/calls/module.cubin"
SUITE = "inputs = random 2^16\n" + "".join(f"[add {n}]\ncode = add.u32 d, a, {n}\n" for n in range(40))
SAVE_FIXTURE = """import assay, numpy as np, sys
try: assay.Fixture('k', [np.arange(n, n + 2**20) for n in range(3)]).save('out')
except assay.BadInputError as error: print(error, file=sys.stderr); sys.exit(2)"""

# Each makes a file or a folder called out, or out.EXTENSION.
WRITES = {
    "rows": [PROGRAM, "run", "not.b32 d, a", "--random=3e5", "-d", "model", "-o", "out.csv"],
    "array": [PROGRAM, "run", "not.b32 d, a", "--random=4e6", "-d", "model", "-o", "out.npy"],
    "report": [PROGRAM, "diff", "not.b32 d, a", "xor.b32 d, a, -1", "--random=1e6", "-d", "model", "-o", "out.json"],
    "plot": [PROGRAM, "diff", "rcp.rn.f32 d, a", "--exact=rcp", "--edges", "-d", "model", "--plot=out.svg"],
    "matrix": [PROGRAM, "mma", "../a.npy", "../a.npy", "-d", "model", "-o", "out.npy"],
    "recording": [PROGRAM, "record", "../my.suite", "-d", "model", "-o", "out.recording"],
    "replay": [PROGRAM, "replay", "../fixture", "--module=../k.ptx", "-d", "model", "--output-dir=out"],
    "receipt": [PROGRAM, "inspect", CUBIN, "--receipt=out.json"],
    "analysis": [PROGRAM, "screen", ROOT / "examples/split-kv.receipt.json", "out.json"],
    "baseline": [PROGRAM, "screen", "--baseline=out.json", "--update", CUBIN],
    "fixture": [sys.executable, "-c", SAVE_FIXTURE],
}


def limited(kind, most):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(kind, (most, most))

    return apply


def results_in(folder):
    """Without drafts and journals, whose names say that they are not results."""
    files = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    kept = [path for path in files if not any(mark in str(path) for mark in (".part", ".tmp"))]
    return {path: (folder / path).read_bytes() for path in kept}


@pytest.fixture(params=WRITES)
def write(request, tmp_path):
    """The command, a function that gives an empty folder for it, what a clean run leaves there, and its time."""
    np.save(tmp_path / "a.npy", np.eye(64, dtype=np.float16))
    (tmp_path / "my.suite").write_text(SUITE)
    (tmp_path / "k.ptx").write_text(SCALE)
    assay.Fixture("scale", [np.uint32(3), np.arange(2**20), np.arange(2**20)]).save(tmp_path / "fixture")

    def empty_folder():
        shutil.rmtree(tmp_path / "work", ignore_errors=True)
        (tmp_path / "work").mkdir()
        return tmp_path / "work"

    start = time.monotonic()
    subprocess.run(WRITES[request.param], cwd=empty_folder(), capture_output=True, check=True)
    return WRITES[request.param], empty_folder, results_in(tmp_path / "work"), time.monotonic() - start


def test_a_kill_leaves_each_file_whole_or_absent(write):
    arguments, empty_folder, whole, seconds = write
    moments = random.Random(0)
    for _ in range(8):
        folder = empty_folder()
        with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            time.sleep(moments.uniform(0.3, 1) * seconds)
            process.kill()
        assert whole and results_in(folder).items() <= whole.items()
        if not results_in(folder):
            subprocess.run(arguments, cwd=folder, capture_output=True, check=True)
            assert results_in(folder) == whole


def test_a_write_that_fails_half_way_is_reported_and_leaves_no_result(write):
    arguments, empty_folder, whole, _ = write
    folder = empty_folder()
    half = limited(resource.RLIMIT_FSIZE, max(map(len, whole.values())) // 2)
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, preexec_fn=half)
    assert done.returncode == 2 and "cannot write" in done.stderr and "File too large" in done.stderr
    assert results_in(folder) == {}
    subprocess.run(arguments, cwd=folder, capture_output=True, check=True)
    assert results_in(folder) == whole


def test_more_rows_than_memory_stream_through(tmp_path):
    rows, cap = 50_000_000, 160 << 20
    np.lib.format.open_memmap(tmp_path / "in.npy", "w+", np.uint32, (rows,))[-1] = 5
    done = command(
        "run",
        "not.b32 d, a",
        "--rows=in.npy",
        "-d",
        "model",
        "-o",
        "out.npy",
        cwd=tmp_path,
        env={"ASSAY_THREADS": "2"},
        preexec_fn=limited(resource.RLIMIT_DATA, cap),
    )
    assert done.returncode == 0, done.stderr
    assert np.load(tmp_path / "out.npy", "r")[rows - 2 :].tolist() == [0xFFFFFFFF, 0xFFFFFFFA]


def holdings(process):
    folder = Path(f"/proc/{process}")
    resident = int((folder / "statm").read_text().split()[1]) * resource.getpagesize()
    return (len(os.listdir(folder / "fd")), len(os.listdir(folder / "task"))), resident


@pytest.mark.parametrize("name", ["model", SERVED])
def test_a_thousand_faults_leak_nothing(name):
    def in_ptx(number):
        with pytest.raises(assay.FaultError):
            assay.run(f"ld.global.u32 d, [a + {4 * number}]", a=np.uint64(16), device=device)
        return assay.run(f"add.u32 d, a, {number}", a=1, device=device)["d"]

    def in_sass(number):
        with pytest.raises(assay.FaultError):
            assay.run(f"LDG.E R0, desc[UR4][R2.64+{4 * number}]", R2=16, inputs=["R2"], outputs=["R0"], device=device)
        return assay.run(f"IADD3 R1, R0, {number}, RZ", R0=1, inputs=["R0"], outputs=["R1"], device=device)["R1"]

    def alternate(rounds):
        for number in rounds:  # Compiling is slow, so most are machine code already.
            assert (in_sass if number % 10 else in_ptx)(number) == number + 1

    others = children()
    with assay.Device(name) as device:
        alternate(range(200))
        before = {process: holdings(process) for process in {"self"} | children() - others}
        alternate(range(200, 1200))
        assert {"self"} | children() - others == set(before)
        for process, (counts, resident) in before.items():
            assert holdings(process)[0] == counts and holdings(process)[1] - resident < 2 << 20
    assert children() == others


def test_eight_processes_share_a_cache_even_after_it_is_damaged():
    def answers():
        lines = [
            [PROGRAM, "run", f"v_add_nc_u32 v10, {n % 2}, v4", "v4=8", "-d", "model", "--format=hex"] for n in range(8)
        ]
        processes = [subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) for line in lines]
        return [int(process.communicate()[0], 16) for process in processes]

    assert answers() == [8, 9] * 4
    entries = {path: path.read_bytes() for path in Path(os.environ["ASSAY_CACHE"]).iterdir()}
    assert len(entries) >= 2
    for damage in (lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[: len(data) // 2]):
        for path, data in entries.items():
            path.write_bytes(damage(data))
        assert answers() == [8, 9] * 4
        assert {path: path.read_bytes() for path in Path(os.environ["ASSAY_CACHE"]).iterdir()} == entries
