"""Whole kernels as nvcc compiles them, on the model."""

import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, command, is_refused, on_model, tool, write_fixture

import assay
from assay._program import PROGRAM

pytestmark = pytest.mark.usefixtures("in_empty_folder")

KERNELS = r"""
__constant__ int weights[4] = {1, 10, 100, 1000};
__device__ int primes[4] = {2, 3, 5, 7};
__device__ int* third = primes + 2;
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int twice(int a) { return 2 * a; }
__device__ int squared(int a) { return a * a; }
__device__ int (*functions[])(int) = {twice, squared};

extern "C" __global__ void calls(int* x) {
    const int a = x[threadIdx.x];
    x[threadIdx.x] = functions[a % 2](fibonacci(a % 11)) + weights[a % 4] * *third;
}

extern "C" __global__ void locked(int* x) {
    while (atomicCAS(x, 0, 1) != 0) {
    }
    __threadfence();
    static_cast<volatile int*>(x)[1] = static_cast<volatile int*>(x)[1] + threadIdx.x;
    __threadfence();
    atomicExch(x, 0);
}

extern "C" __global__ void steps(int* x) {
    int count = 0;
    for (int a = x[threadIdx.x] + 1; a != 1 && count < 30; ++count) {
        if (a == 40) {
            break;
        }
        a = a % 2 == 0 ? a / 2 : 3 * a + 1;
    }
    x[threadIdx.x] = __shfl_xor_sync(~0U, count, 1);
}

namespace demo {
template <int stride>
__global__ void stray(int n, int* x) {
    x[threadIdx.x * stride] = n;  // THE FAULT
}
template __global__ void stray<3>(int, int*);
}

extern "C" __global__ void asserts(int* x) { assert(x[threadIdx.x] < 5); }
"""


@pytest.fixture(scope="module", params=["-lineinfo", "-G"])
def cubin(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("cubin")
    (folder / "kernels.cu").write_text("#include <cassert>\n" + KERNELS)
    subprocess.run([tool("nvcc"), "-arch=sm_90", request.param, "-cubin", "kernels.cu"], cwd=folder, check=True)
    return folder / "kernels.cubin"


def test_runs_calls_recursion_and_variables(cubin, device):
    fibonacci = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55]
    (x,) = assay.Fixture("calls", [np.arange(96, dtype=np.int32)], block=96).run(cubin, device=device)
    assert list(x) == [fibonacci[a % 11] * (fibonacci[a % 11] if a % 2 else 2) + 5 * 10 ** (a % 4) for a in range(96)]


def test_the_holder_of_a_lock_goes_on_while_its_warp_spins(cubin, device):
    (x,) = assay.Fixture("locked", [np.zeros(2, np.int32)], grid=3, block=64).run(cubin, device=device)
    assert list(x) == [0, 3 * sum(range(64))]


def test_threads_meet_again_after_a_loop(cubin, device):
    def steps(a, count=0):
        return count if a in (1, 40) or count == 30 else steps(3 * a + 1 if a % 2 else a // 2, count + 1)

    (x,) = assay.Fixture("steps", [np.arange(64, dtype=np.int32)], block=64).run(cubin, device=device)
    assert list(x) == [steps((thread ^ 1) + 1) for thread in range(64)]


def test_a_fault_names_the_source_and_the_argument(cubin):
    line = 2 + next(number for number, text in enumerate(KERNELS.splitlines()) if "THE FAULT" in text)
    fixture = assay.Fixture("demo::stray<3>", [np.int32(7), np.zeros(64, np.int32)], block=32)
    with pytest.raises(assay.FaultError) as raised:
        fixture.run(cubin, device="model")
    for words in ("kernel demo::stray<3>", f"kernels.cu:{line}", ".E desc[", "thread 22", "argument 1 + 264"):
        assert words in str(raised.value)


def test_a_failed_assertion_is_quoted(cubin):
    with pytest.raises(assay.FaultError, match=r"thread 5 .* 'x\[threadIdx.x\] < 5'"):
        assay.Fixture("asserts", [np.arange(8, dtype=np.int32)], block=8).run(cubin, device="model")


def test_the_compiler_is_obeyed_or_left_out():
    for device, bits in (("model", "00008000"), ("model:ptx", "ffff8000")):
        done = command("run", "neg.s16 n, a; cvt.s32.s16 d, n", "a=-32768", "--format=hex", "-d", device)
        assert done.stdout.strip() == bits
    assert "FFMA" in command("run", "mul.f32 t, a, b; add.f32 d, t, c", "--show-code", "-d", "model").stderr
    levels = command("diff", "mul.f32 t, a, b; add.f32 d, t, c", "--opt-b=0", "--random=999", "-d", "model")
    assert levels.returncode == 1


@pytest.mark.parametrize("chosen", ["absent", "/bin/true", ""])
def test_without_a_compiler_ptx_is_refused_and_machine_code_runs(monkeypatch, chosen):
    if not chosen and Path("/dev/nvidiactl").exists():
        pytest.skip("the driver here may lend its compiler")
    program = shutil.copy(PROGRAM, "assay")
    for name, value in {"ASSAY_PTXAS": chosen, "PATH": "/nowhere", "CUDA_HOME": "/nowhere"}.items():
        monkeypatch.setenv(name, value)

    def run(code, value, device):
        return subprocess.run([f"./{program}", "run", code, value, "-d", device], capture_output=True, text=True)

    refused = run("not.b32 d, a", "a=1", "model")
    assert is_refused(refused, "-d model:ptx", 4) and "pip install" in refused.stderr and chosen in refused.stderr
    assert "fffffffe" in run("not.b32 d, a", "a=1", "model:ptx").stdout
    assert "80000000" in run("BREV R1, R0", "R0=1", "model").stdout


def test_check_says_when_the_compiler_is_not_the_recordings(monkeypatch):
    def check(device):
        return command("check", ROOT / "data/hopper.recording", "--only=not.b16", "-q", "-d", device)

    assert check("model").stderr == ""
    assert "CUDA 13.0 driver JIT, and the one in use is none" in check("model:ptx").stderr
    Path("older").write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo "12.9, V12.9.86" || exec {tool("ptxas")} "$@"\n')
    Path("older").chmod(0o755)
    monkeypatch.setenv("ASSAY_PTXAS", "./older")
    done = check("model")
    assert done.returncode == 0 and "the one in use is ptxas 12.9.86" in done.stderr


def test_a_compiled_module_is_cached_by_its_compiler(monkeypatch):
    Path("counting").write_text(f'#!/bin/sh\necho >>calls\nexec {tool("ptxas")} "$@"\n')
    Path("counting").chmod(0o755)
    on_model("run", "not.b32 d, a", "a=1")
    monkeypatch.setenv("ASSAY_PTXAS", "./counting")
    for level, calls in ((3, 2), (3, 2), (0, 3)):
        assert on_model("run", "not.b32 d, a", "a=1", f"--opt={level}").returncode == 0
        assert len(Path("calls").read_text()) == calls


def test_refuses_another_targets_cubin():
    write_fixture("fixture")
    Path("k.ptx").write_text(".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 x) { ret; }")
    subprocess.run([tool("ptxas"), "-arch=sm_80", "k.ptx", "-o", "k.cubin"], check=True)
    assert is_refused(on_model("replay", "fixture", "--module=k.cubin"), "for sm_80", 4)


def test_a_damaged_cubin_is_an_error_and_no_crash():
    capture = ROOT / "tests/data/capture-v1/calls"
    whole = (capture / "module.cubin").read_bytes()
    numbers = random.Random(0)
    statuses = set()
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[numbers.randrange(len(whole))] = numbers.choice([0, 1, 0x80, 0xFF, numbers.randrange(256)])
        Path("damaged.cubin").write_bytes(damaged)
        done = on_model("replay", capture, "--module=damaged.cubin", "--timeout=0.3", errors="replace")
        assert "internal error" not in done.stderr
        statuses.add(done.returncode)
    assert {0, 2, 4} <= statuses <= {0, 1, 2, 3, 4}
