"""No command writes over what it reads, over another of its outputs, or unasked over a file of another kind."""

import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, command, is_refused, on_model, ptx_module, write_fixture

from assay._program import PROGRAM

CAPTURE = ROOT / "tests/data/capture-v1/list"
ADD = "add.u32 d, a, 1"
EXACT = ("diff", "ex2.approx.f16 d, a", "--exact=exp2", "--all", "-d", "model")


def all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def files(in_empty_folder):
    shutil.copytree(CAPTURE, "cap")
    for name in ("a.cubin", "b.cubin"):
        shutil.copy(CAPTURE / "module.cubin", name)
    for name in "ab":
        Path(name).mkdir()
        np.float32([1, 2]).tofile(f"{name}/alloc-0.bin")
        np.save(f"{name}.npy", np.float32([1, 2]))
    Path("rows.txt").write_text("1\n2\n")
    Path("link.txt").hardlink_to("rows.txt")
    Path("my k.h").write_text("#define STEP 1\n")
    Path("f.c").write_text('#include "my k.h"\nunsigned f(unsigned a) { return a + STEP; }\n')
    Path("k.ptx").write_text(ptx_module(".entry k() {}"))
    Path("s.suite").write_text(f"[add]\ncode = {ADD}\ninputs = edges\n")
    assert on_model("record", "s.suite", "-o", "s.rec").returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "s.rec", "--state", "s.rec", "--force", "-d", "model"),
        ("record", "s.suite", "-o", "s.suite", "--force", "-d", "model"),
        ("inspect", "cap", "--receipt", "cap/capture.json", "--force"),
        ("inspect", "cap", "-o", "cap/module.ptx", "--force"),
        ("inspect", "a.cubin", "--receipt", "f.c", "--source", "f.c", "--force"),
        ("compare", "a", "b", "-o", "a/alloc-0.bin", "--force"),
        ("compare", "a", "b", "--type", "f32", "--plot", "a/alloc-0.bin"),
        ("run", ADD, "--rows", "-", "-o", "rows.txt", "-d", "model"),
        ("run", ADD, "--rows", "rows.txt", "-o", "link.txt", "-d", "model"),
        ("diff", ADD, "--host", "f.c:f", "--edges", "--emit", "c", "-o", "my k.h", "--force", "-d", "model"),
    ],
    ids=lambda arguments: " ".join(arguments),
)
def test_an_input_is_never_replaced(arguments):
    before = all_files()
    with open("rows.txt") as rows:
        assert is_refused(command(*arguments, stdin=rows), "is an input")
    assert all_files() == before


@pytest.mark.parametrize(
    "arguments, words",
    [
        ((*EXACT, "--plot", "x.svg", "-o", "x.svg"), "x.svg"),
        ((*EXACT, "--plot", "x", "-o", "./x"), "two outputs"),
        (("inspect", "a.cubin", "--receipt", "r.json", "-o", "r.json"), "two outputs"),
        ((*EXACT, "--plot", "x.png"), "end it in .svg"),
        (("compare", "a.npy", "b.npy", "--plot", "x.pdf"), "end it in .svg"),
        (("inspect", "a.cubin", "--threads=32", "--plot", "x.png"), "end it in .svg"),
        ((*EXACT, "-o", "x.npy"), "not what its name says"),
        (("inspect", "--receipt", "a.cubin", "b.cubin"), "--force"),
        (("inspect", "-o", "a.cubin", "b.cubin"), "--force"),
        (("inspect", "-o", "k.ptx", "b.cubin"), "--force"),
        (("inspect", "a.cubin", "-o", "cap/capture.json"), "--force"),
        (("run", ADD, "a=1", "-d", "model", "-o", "s.rec"), "--force"),
        (("diff", ADD, ADD, "--edges", "-d", "model", "--emit", "c", "-o", "my k.h"), "--force"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, tuple) else "",
)
def test_a_slip_in_an_outputs_name_costs_nothing(arguments, words):
    before = all_files()
    assert is_refused(command(*arguments), words)
    assert all_files() == before


def test_an_output_replaces_its_own_kind_and_with_force_any():
    for _ in range(2):
        assert (
            command(
                "inspect", "a.cubin", "--receipt", "r.json", "--threads=32", "--plot", "p.svg", "-o", "a.json"
            ).returncode
            == 0
        )
        assert command(*EXACT, "--emit", "c", "-o", "cases.h").returncode == 1
        assert command(*EXACT, "--shard", "1/2", "-o", "part.json").returncode == 1
        assert on_model("run", ADD, "a=1", "-o", "a.npy").returncode == 0
    assert command("inspect", "--receipt", "a.cubin", "b.cubin", "--force").returncode == 0
    assert "assay-resource-receipt" in Path("a.cubin").read_text()


def test_standard_output_is_added_to_under_any_name():
    with open("rows.txt", "a") as log:
        subprocess.run([PROGRAM, "run", ADD, "a=2", "-d", "model", "--format=hex", "-o", "/dev/stdout"], stdout=log)
    assert Path("rows.txt").read_text() == "1\n2\n00000003\n"


def test_an_output_folder_holds_one_whole_run():
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

    write_fixture("f", words=[7])
    Path("p.ptx").write_text(ptx_module(".entry k(.param .u64 p) {}"))
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    assert on_model("replay", "cap", "--output-dir", "out").returncode == 0
    assert on_model("replay", "f", "--module", "p.ptx", "--output-dir", "out").returncode == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["alloc-0.bin", "notes.txt"]

    # The capture's first allocation fits under the limit, and its second does not.
    before = all_files()
    assert is_refused(on_model("replay", "cap", "--output-dir", "out", preexec_fn=limit_files), "cannot write")
    assert all_files() == before
