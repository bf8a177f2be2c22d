"""Exit 0 means that what was asked for was compared, on the device that the user believes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import command, is_refused, on_model, ptx_module, tool, write_fixture

from assay._program import PROGRAM

pytestmark = pytest.mark.usefixtures("in_empty_folder")

ADD = "add.u32 d, a, 1"


def write_suite(**codes):
    Path("s.suite").write_text("".join(f"[{name}]\ncode = {code}\ninputs = edges\n" for name, code in codes.items()))


def test_an_operand_with_no_partner_is_refused():
    pair = ("diff", "add.f32 d,a,b; sub.f32 e,a,b", "add.f32 d,a,b; mul.f32 f,a,b", "--edges")
    assert is_refused(on_model(*pair), "'e' of A has no partner")
    assert on_model(*pair, "--out=d").returncode == 0
    assert is_refused(on_model("diff", ADD, f"{ADD}; not.b32 e, a", "--edges"), "'e' of B has no partner")
    assert is_refused(on_model("diff", "add.u32 d, a, b", "add.u32 d, a, c", "--edges"), "'b' of A has no partner")
    assert on_model("diff", "add.u32 d, a, b", ADD, "--edges", "b=1").returncode == 0


def test_a_device_is_not_compared_with_itself_unawares():
    assert is_refused(command("diff", ADD, "--opt-b=0", "--edges", "-d", "model:ptx"), "--opt-b", 4)
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert is_refused(command("diff", ADD, "--device-b=model", "--edges", env=hidden), "no GPU", 4)


@pytest.fixture
def over_stand_in():
    folder = PROGRAM.parents[3] / "stand-in"
    if not folder.exists():
        pytest.skip("the stand-in for NVIDIA's driver is not built")

    def run(*arguments, **settings):
        told = {f"STAND_IN_{name.upper()}": str(value) for name, value in settings.items()}
        return command(*arguments, env={**os.environ, "LD_LIBRARY_PATH": str(folder), **told})

    return run


@pytest.mark.parametrize("error", [2, 803])
def test_a_gpu_that_fails_to_open_does_not_become_the_model(over_stand_in, error):
    write_suite(add=ADD)
    write_fixture("f")
    Path("k.ptx").write_text(ptx_module(".entry k(.param .u64 p) {}"))
    on_model("record", "s.suite", "-o", "s.rec")
    for arguments in [
        ("run", ADD, "a=1"),
        ("diff", ADD, "sub.u32 d, a, -1", "--edges"),
        ("diff", "rcp.rn.f32 d, a", "--exact=rcp", "--edges"),
        ("check", "s.rec"),
        ("record", "s.suite", "-o", "t.rec"),
        ("replay", "f", "--module=k.ptx"),
    ]:
        assert is_refused(over_stand_in(*arguments, start_error=error), f"CUDA error {error}", 4), arguments


def test_a_library_with_the_drivers_name_is_no_hardware(over_stand_in):
    done = over_stand_in("run", ADD, "a=1", "-d", "cuda", "--format=json")
    assert '"hardware":false' in done.stdout
    assert "a simulation of" in over_stand_in("run", ADD, "a=1", "-d", "cuda").stderr


def test_a_driver_with_no_gpu_leaves_the_model(over_stand_in):
    assert "origin: model" in over_stand_in("run", ADD, "a=1", start_error=100).stderr


@pytest.mark.parametrize("error", [214, 226, 721, 810, 911, 999])
def test_an_error_that_sticks_costs_one_answer(over_stand_in, error):
    write_suite(bad="add.u32 d, a, 57005", good=ADD)
    done = over_stand_in("record", "s.suite", "-o", "s.rec", "-j1", "--format=json", sticky_error=error)
    assert [failure["name"] for failure in json.loads(done.stdout)["errors"]] == ["bad"]


def test_an_old_driver_is_named_as_the_cause(over_stand_in):
    assert is_refused(over_stand_in("run", ADD, "a=1", compile_error=222), "too old", 4)
    assert ".target sm_90\n" in over_stand_in("run", ADD, "a=1", "--show-code", version=11080).stderr


def test_a_probe_with_no_answer_is_no_pass():
    write_suite(counter="mov.u32 t, %pm0; add.u32 d, t, a")
    assert is_refused(on_model("record", "s.suite", "-o", "none.rec"), "no probe was answered", 4)
    write_suite(counter="mov.u32 t, %pm0; add.u32 d, t, a", add=ADD)
    assert on_model("record", "s.suite", "-o", "some.rec").returncode == 0
    assert on_model("check", "some.rec").returncode == 4
    assert on_model("check", "some.rec", "--only=add").returncode == 0


def test_a_state_does_not_vouch_for_a_changed_program():
    write_suite(add=ADD)
    on_model("record", "s.suite", "-o", "s.rec")
    Path("emulator.sh").write_text(". ./part.sh\n")
    Path("part.sh").write_text(f"exec '{PROGRAM}' serve -d model\n")
    check = ("check", "s.rec", "-d", "exec:sh emulator.sh", "--state", "state")
    assert command(*check).returncode == 0
    Path("change.py").write_text(
        "import os\nwhile block := os.read(0, 1 << 20):\n    os.write(1, block.replace(b'add.u32 d', b'sub.u32 d'))\n"
    )
    Path("part.sh").write_text(f"'{sys.executable}' change.py | '{PROGRAM}' serve -d model\n")
    assert command(*check).returncode == 1


def test_skipped_probes_are_not_counted_as_run():
    write_suite(add=ADD)
    on_model("record", "s.suite", "-o", "s.rec")
    first, second = (on_model("check", "s.rec", "--state", "state").stdout for _ in range(2))
    assert "; 0 inputs run" not in first
    assert "1 skipped" in second and "; 0 inputs run" in second


@pytest.mark.parametrize("edited", ["step.h", "inner.h", "helper.c"])
def test_parts_from_before_and_after_an_edit_do_not_merge(edited):
    Path("f.c").write_text(
        '#include "step.h"\nint helper(void);\nunsigned f(unsigned a) { return a + STEP * helper(); }'
    )
    Path("step.h").write_text('#include "inner.h"\n#define STEP (INNER * 1)\n')
    Path("inner.h").write_text("#define INNER 1\n")
    Path("helper.c").write_text("int helper(void) { return 1; }\n")

    def make_part(number):
        subprocess.run(["cc", "-c", "-fPIC", "helper.c"], check=True)
        flags = f"--host=f.c:f --host-flags=helper.o --edges --shard={number}/2 -o {number}.json"
        assert on_model("diff", ADD, *flags.split()).returncode in (0, 1)

    make_part(1)
    make_part(2)
    assert command("merge", "1.json", "2.json").returncode == 0
    Path(edited).write_text(Path(edited).read_text().replace("1", "2"))
    make_part(2)
    assert command("merge", "1.json", "2.json").returncode == 2


def test_parts_from_two_versions_of_an_emulator_do_not_merge():
    for number in (1, 2):
        Path("emulator.sh").write_text(f"# version {number}\nexec '{PROGRAM}' serve -d model\n")
        sides = ("-d", "model", "--device-b", "exec:sh emulator.sh")
        command("diff", ADD, *sides, "--edges", f"--shard={number}/2", "-o", f"{number}.json")
    assert is_refused(command("merge", "1.json", "2.json"), "drivers or programs")


def test_a_librarys_signature_is_not_guessed():
    Path("f.c").write_text("float f(float a) { return -a; }")
    subprocess.run(["cc", "-shared", "-fPIC", "f.c", "-o", "lib.so"], check=True)
    arguments = ("diff", "neg.f32 d, a", "--host=lib.so:f", "a=1.5")
    assert is_refused(on_model(*arguments), "--prototype")
    assert on_model(*arguments, "--prototype=float f(float)").returncode == 0


def test_compare_leaves_no_file_out():
    for name, value in {"a": 1, "b": 2}.items():
        Path(name).mkdir()
        Path(name, "alloc-0.bin").write_bytes(b"same")
        np.save(f"{name}/more.npy", np.float32([value]))
    assert command("compare", "a", "b").returncode == 1
    Path("b/more.npy").unlink()
    assert "only A has it" in command("compare", "a", "b").stdout

    write_fixture("f", words=np.frombuffer(b"same", np.uint32))
    write_fixture("g", words=np.frombuffer(b"same", np.uint32), kernel="j")
    assert command("compare", "f", "b").returncode == 0
    assert command("compare", "f", "g").returncode == 1


def test_nothing_is_not_the_same_as_nothing():
    Path("a").touch()
    Path("b").touch()
    np.save("c.npy", np.zeros((0, 3), np.float32))
    assert is_refused(command("compare", "a", "b"), "nothing to compare")
    assert is_refused(command("compare", "c.npy", "c.npy"), "nothing to compare")


def build_kernels(shared_bytes_by_symbol):
    body = ".shared .align 4 .b8 s[{}]; .reg .b32 i; mov.u32 i, %tid.x; st.volatile.shared.u32 [s], i;"
    kernels = [
        f".visible .entry {symbol}() {{ {body.format(size)} }}" for symbol, size in shared_bytes_by_symbol.items()
    ]
    Path("k.ptx").write_text(ptx_module("\n".join(kernels)))
    subprocess.run([tool("ptxas"), "-arch=sm_90a", "k.ptx", "-o", "k.cubin"], check=True)


@pytest.mark.parametrize("old, new", [("_Z1kPf", "_Z1kPfi"), ("_Z1kILi1EEvPf", "_Z1kILi2EEvPd"), ("k", "_Z1kPf")])
def test_the_gate_follows_a_kernel_whose_signature_changed(old, new):
    build_kernels({"other": 16, old: 16})
    command("screen", "--baseline=base", "--update", "k.cubin")
    for size, status in {16: 0, 256: 1}.items():
        build_kernels({"other": 16, new: size})
        done = command("screen", "--baseline=base", "k.cubin")
        assert (done.returncode, "added" in done.stdout) == (status, False)


def test_the_gate_reads_tritons_shared_memory():
    build_kernels({"k": 16})
    Path("k.json").write_text(json.dumps({"name": "k", "num_warps": 4, "shared": 1024}))
    command("screen", "--baseline=base", "--update", "k.cubin")
    Path("k.json").write_text(json.dumps({"name": "k", "num_warps": 4, "shared": 2048}))
    done = command("screen", "--baseline=base", "k.cubin")
    assert (done.returncode, "dynamic_shared_bytes 1024 to 2048" in done.stdout) == (1, True)


@pytest.fixture
def vulkan():
    if command("run", "in uint a; out uint d; d = a;", "a=1").returncode == 4:
        pytest.skip("there is no Vulkan device here")


def test_a_loop_that_the_driver_cut_short_is_no_answer(vulkan):
    count = "in uint a; out uint d; d = 0u; for (uint i = 0u; i < a; i++) d++;"
    assert command("run", count, "a=60000", "--format=hex").stdout == f"{60000:08x}\n"
    done = command("run", count, "a=1,100000", "--format=hex")
    assert done.stdout == f"{1:08x}\n{100000:08x}\n" or is_refused(done, "65,535", 4)

    # The sides differ at one input, in a round that comes after the limit.
    mix = "in uint a; out uint d; d = a; for (uint i = 0u; i < 8192u + (a >> 31); i++) {{ d = d * 3u + {}; }}"
    sides = (mix.format("1u"), mix.format("(i == 8000u && a == 4000u ? 2u : 1u)"))
    assert command("diff", *sides, "--all", "--range=a=0:4095", "--path=fused").returncode in (1, 4)


@pytest.mark.parametrize(
    "snippet, name",
    [
        ("%d = OpSRem %int %a %b", "OpSRem"),
        ("in float a, b; out float d; d = min(a, b);", "FMin"),
        ("in uint a, b; out uint d; d = a << b;", "OpShiftLeftLogical"),
        ("in uint a, b; out uint d; d = (a << (b & 31u)) / 3u;", None),
    ],
)
def test_an_undefined_result_is_labelled_as_the_drivers(vulkan, snippet, name):
    report = json.loads(command("run", snippet, "a=1", "b=3", "--format=json").stdout)
    warnings = report["receipt"].get("warnings", [])
    assert [name in warning and "only this driver's" in warning for warning in warnings] == ([True] if name else [])
