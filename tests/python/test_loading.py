"""Reading, assembling and compiling can be stopped, take memory in step with the job, and accept what tools write."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, command, is_refused, on_model, ptx_module, tool, write_fixture

from assay._program import PROGRAM

pytestmark = pytest.mark.usefixtures("in_empty_folder")

ENDLESS = {
    "llvm-mc": (
        ".rept 30000\n.rept 30000\n.set n, 1\n.endr\n.endr\nv_mov_b32 v10, v4",
        "v4=1",
        "--isa=amdgpu",
        "--in=v4",
        "--out=v10",
        "-d",
        "model",
    ),
    "glslang": ("in uint a; out uint d; uint x[100000000]; x[a] = a; d = x[a + 1u];", "a=1"),
}


@pytest.fixture(params=[*ENDLESS, "comgr"])
def endless(request, monkeypatch):
    if request.param == "comgr" and not (ROOT / ".rocm").exists():
        pytest.skip("there is no comgr here")
    if request.param == "glslang" and command("run", "in uint a; out uint d; d = a;", "a=1").returncode == 4:
        pytest.skip("there is no Vulkan device here")
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").resolve()))
    monkeypatch.setenv("ROCM_PATH", str(ROOT / ".rocm" if request.param == "comgr" else "/nowhere"))
    return ENDLESS.get(request.param, ENDLESS["llvm-mc"])


def test_a_tool_is_held_to_the_time_out(endless):
    assert is_refused(command("run", *endless, "--timeout=1", timeout=60), "--timeout", 3)
    assert list(Path("scratch").iterdir()) == []


def test_one_interrupt_ends_a_tool(endless):
    with subprocess.Popen([PROGRAM, "run", *endless, "--timeout=600"], stderr=subprocess.DEVNULL) as process:
        time.sleep(1)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(30) == 130
        finally:
            process.kill()
    assert children != [] and not any(Path(f"/proc/{child}").exists() for child in children)
    assert list(Path("scratch").iterdir()) == []


def test_the_models_loading_is_held_to_the_time_out():
    # Each kernel gets its own copy of the function, so this is 40 million instructions.
    function = ".func f() { .reg .b32 r; " + "add.u32 r, r, 1;" * 10_000 + "}"
    kernels = "".join(f".entry k{number}(.param .u64 p) {{ call f; }}" for number in range(4000))
    Path("k.ptx").write_text(ptx_module(function + kernels))
    write_fixture("f", "k0")
    assert is_refused(on_model("replay", "f", "--module=k.ptx", "--timeout=1", timeout=60), "--timeout", 3)


def test_json_may_be_one_long_line():
    receipt = json.loads((ROOT / "tests/data/resources-v1/receipt.json").read_text())
    Path("r.json").write_text(json.dumps({**receipt, "note": "x" * 2**21}))
    assert (
        command("screen", "r.json").returncode
        == command("screen", ROOT / "tests/data/resources-v1/receipt.json").returncode
        == 0
    )


def test_comparing_reports_takes_a_few_times_their_size():
    on_model("run", "add.u32 d, a, b", "--random=200000", "-o", "a.json")
    process = subprocess.Popen([PROGRAM, "compare", "a.json", "a.json"], stdout=subprocess.DEVNULL)
    peak_kib = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak_kib = max([peak_kib, *(int(line.split()[1]) for line in status.splitlines() if line.startswith("VmHWM"))])
    assert process.returncode == 0
    assert peak_kib * 1024 < 4 * Path("a.json").stat().st_size + 2**24


def stores(word, name="k", target="sm_90"):
    body = f".reg .b64 at; ld.param.u64 at, [p]; st.global.u32 [at], {word};"
    return ptx_module(f".visible .entry {name}(.param .u64 p) {{ {body} }}", target)


def word_after(module, *more):
    done = on_model("replay", "f", "--module", module, "--output-dir=out", *more)
    assert done.returncode == 0, done.stderr
    return np.fromfile("out/alloc-0.bin", np.uint32)[0]


def test_a_fatbin_gives_the_code_that_the_chip_would_run():
    def make_fatbin(*images):
        subprocess.run([tool("fatbinary"), "--create=k.fatbin", *(f"--image3={image}" for image in images)], check=True)

    write_fixture("f")
    for number in (80, 90, 100):
        Path(f"{number}.ptx").write_text(stores(number, target=f"sm_{number}"))
    subprocess.run([tool("ptxas"), "-arch=sm_90", "90.ptx", "-o", "90.cubin"], check=True)
    make_fatbin(*(f"kind=ptx,sm={number},file={number}.ptx" for number in (80, 90, 100)))
    assert word_after("k.fatbin") == 90
    make_fatbin("kind=ptx,sm=80,file=80.ptx", "kind=elf,sm=90,file=90.cubin")
    assert word_after("k.fatbin") == 90
    make_fatbin("kind=ptx,sm=100,file=100.ptx")
    assert is_refused(on_model("replay", "f", "--module=k.fatbin"), "no code for sm_90a", 4)


def compile_hip(source, *options):
    hip = [tool("clang-19"), "-x", "hip", "--cuda-device-only", "-nogpulib", "-nogpuinc", "-O2"]
    subprocess.run([*hip, *options, "-", "-o", "k.hsaco"], input=source, text=True, check=True)


@pytest.mark.parametrize(
    "options",
    [
        ("--offload-arch=gfx90a", "--offload-arch=gfx1100"),
        ("--offload-arch=gfx11-generic", "-mcode-object-version=6"),
    ],
)
def test_bundles_and_generic_code_objects_replay(options):
    write_fixture("f")
    compile_hip('extern "C" __attribute__((global)) void k(unsigned* p) { *p = 42; }', *options)
    assert word_after("k.hsaco") == 42


def test_a_kernel_that_calls_the_host_is_refused():
    # The address of the buffer for such calls is the eleventh word of the hidden arguments.
    write_fixture("f")
    look = "((const unsigned __attribute__((address_space(4)))*)__builtin_amdgcn_implicitarg_ptr())[20]"
    compile_hip(
        f'extern "C" __attribute__((global)) void k(unsigned* p) {{ *p = {look}; }}',
        "--offload-arch=gfx1100",
        "--no-gpu-bundle-output",
    )
    assert is_refused(on_model("replay", "f", "--module=k.hsaco"), "printf", 4)


def test_a_kernel_is_found_by_its_demangled_name_or_listed():
    write_fixture("f", "scale")
    header = ptx_module("", "sm_90")
    symbols = ["_ZN2ns5scaleILi1EEEvPf", "_ZN2ns5scaleILi2EEEvPf", "_Z5shiftPf"]
    Path("k.ptx").write_text(
        header + "".join(stores(word, name)[len(header) - 1 :] for word, name in enumerate(symbols))
    )
    assert [word_after("k.ptx", "--kernel", name) for name in ("ns::scale<2>", "shift", "shift(float*)")] == [1, 2, 2]
    assert is_refused(on_model("replay", "f", "--module=k.ptx"), "_Z5shiftPf  shift(float*)")
    assert is_refused(on_model("replay", "f", "--module=k.ptx", "--kernel=ns::scale"), "more than one")


def test_the_remote_program_may_be_in_the_home_folder():
    Path("my bin").mkdir()
    Path("my bin/assay").symlink_to(PROGRAM)
    Path("ssh.sh").write_text('for last; do :; done; exec sh -c "$last"')
    settings = {"HOME": str(Path.cwd()), "ASSAY_SSH": "sh ssh.sh", "ASSAY_REMOTE_PROGRAM": "~/my bin/assay"}
    done = command(
        "run", "not.b32 d, a", "a=0", "-d", "ssh://here/model", "--format=hex", env={**os.environ, **settings}
    )
    assert done.stdout == "ffffffff\n"


def test_the_oracle_reads_numbers_as_python_does():
    words = ["1_000", "0o17", "0x_dead_beef", "0b1_0"]
    Path("rows").write_text(" ".join(words))
    Path("body").write_text("".join(f"v_mov_b32 v{10 + index}, v{4 + index}\n" for index in range(4)))
    modes = [
        f"--{name}=0" for name in ("ieee", "dx10-clamp", "denorm32", "denorm16", "round32", "round16", "fp16-overflow")
    ]
    assert on_model("oracle", "body", "rows", "--outs=4", *modes).stdout.split() == [
        f"{int(word, 0):08x}" for word in words
    ]


def test_the_default_stream_may_be_each_threads_own():
    library = PROGRAM.parents[3] / "libassay_cudart.so"
    if not library.exists():
        pytest.skip("the library for the CUDA runtime's calls is not built")
    # The legacy stream cannot be captured, and a thread's own can.
    Path("p.cpp").write_text("""#include <cuda_runtime.h>
        int main() {
            int* p; cudaGraph_t graph; size_t nodes = 0; int word = 0;
            cudaMallocAsync(&p, 4, 0);
            cudaMemset(p, 1, 4);
            cudaMemcpy(&word, p, 4, cudaMemcpyDeviceToHost);
            if (cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal) != cudaSuccess) return 9;
            cudaMemsetAsync(p, 0, 4);
            cudaStreamEndCapture(cudaStreamPerThread, &graph);
            cudaGraphGetNodes(graph, nullptr, &nodes);
            return nodes == 1 && word == 0x01010101 ? 0 : 1;
        }""")
    for definitions, status in [([], 9), (["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"], 0)]:
        build = ["c++", *definitions, f"-I{ROOT}/include/assay/cuda", "p.cpp", library, f"-Wl,-rpath,{library.parent}"]
        subprocess.run(build, check=True)
        assert subprocess.run(["./a.out"], env={**os.environ, "ASSAY_DEVICE": "model"}).returncode == status
