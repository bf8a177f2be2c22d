"""PyTorch and the other large clients of `assay emulate`. ./dev test frameworks installs them, and runs this."""

import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLIENTS = ROOT / "tests/programs/clients"
PACKAGES = Path(sysconfig.get_path("purelib"))

ADD_ONE = """
import torch, triton, triton.language as tl
@triton.jit
def add_one(x, count, SIZE: tl.constexpr):
    places = tl.arange(0, SIZE)
    tl.store(x + places, tl.load(x + places, places < count) + 1, places < count)
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# PyTorch 2.11 has a race in each; the manual says where.
RACY = ["--ignore=*embedding_backward_feature_kernel", "--ignore=fmha_cutlassF_*"]


def emulate(*program, options=()):
    return subprocess.run([ROOT / "build/assay", "emulate", *options, "--", *program], capture_output=True, text=True)


def python(code):
    Path("p.py").write_text(ADD_ONE + textwrap.dedent(code))
    return emulate(sys.executable, "p.py")


def expect_the_chips_output(done, name):
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == (CLIENTS / f"{name}.expected").read_text().splitlines()


@pytest.mark.parametrize(
    "name", ["pytorch_eager", "pytorch_compiled", "pytorch_products", "numba_kernels", "tinygrad_model"]
)
def test_a_client_prints_what_it_does_on_the_chip(name):
    expect_the_chips_output(emulate(sys.executable, CLIENTS / f"{name}.py", options=RACY), name)


def test_cutlass_does_too():
    toolkit = PACKAGES / "nvidia/cu13"
    options = ["-std=c++17", "-gencode=arch=compute_90a,code=sm_90a", "--expt-relaxed-constexpr", "-L", toolkit / "lib"]
    headers = PACKAGES / "cutlass_library/source/include"
    assert emulate(toolkit / "bin/nvcc", *options, "-I", headers, CLIENTS / "cutlass_gemm.cu").returncode == 0
    expect_the_chips_output(emulate("./a.out"), "cutlass_gemm")


@pytest.mark.parametrize("count, status", [(128, 0), (129, 3)])
@pytest.mark.parametrize("is_in_graph", [False, True])
def test_each_tensor_has_its_own_bounds(count, status, is_in_graph):
    done = python(f"""
        def work():
            x, neighbour = (torch.zeros(128, device="cuda") for _ in range(2))
            add_one[(1,)](x, {count}, 256)
        graph = torch.cuda.CUDAGraph()
        if {is_in_graph}:
            with torch.cuda.graph(graph):
                work()
        graph.replay() if {is_in_graph} else work()
    """)
    assert done.returncode == status and ("past the end of the buffer of 512" in done.stderr) == (status == 3)


@pytest.mark.parametrize("making, status", [("zeros", 0), ("empty", 3)])
def test_a_recycled_tensor_was_never_written(making, status):
    done = python(f"""
        torch.ones(128, device="cuda")
        add_one[(1,)](torch.{making}(128, device="cuda"), 128, 128)
    """)
    assert done.returncode == status and ("p.py:6" in done.stderr) == (status == 3)


def test_a_fault_is_an_exception_of_the_next_wait():
    done = python("""
        add_one[(1,)](torch.zeros(3, device="cuda"), 4, 4)
        try:
            torch.cuda.synchronize()
        except torch.AcceleratorError as error:
            print("illegal memory access" in str(error))
    """)
    assert (done.returncode, done.stdout) == (3, "True\n")


def test_the_autotuner_ends_soon_with_its_own_benchmark():
    done = python("""
        choices = [triton.Config({"SIZE": size}) for size in (128, 256)]
        tuned = triton.autotune(choices, [], reset_to_zero=["x"])(add_one)
        x = torch.zeros(100, device="cuda")
        tuned[(1,)](x, 100)
        print(x.sum().item())
    """)
    assert (done.returncode, done.stdout) == (0, "100.0\n")


@pytest.mark.parametrize(
    "work, words",
    [
        ("torch.nn.functional.conv2d(x[None, None], x[None, None])", "torch.backends.cudnn.enabled = False"),
        ("torch.fft.fft(x)", "libcufft"),
        ("torch.linalg.cholesky(x)", "libcusolver"),
        ("x.to_sparse_csr() @ x", "libcusparse"),
    ],
)
def test_a_closed_library_gets_one_message(work, words):
    done = python(f"x = torch.eye(8, device='cuda'); {work}")
    assert done.returncode == 4 and words in done.stderr and done.stderr.count("assay: unsupported") == 1


def test_pytorch_counts_the_devices_before_a_fork():
    done = python("""
        import os
        assert torch.cuda.device_count() == torch.cuda._device_count_nvml() == 1
        if os.fork() == 0:
            print(torch.ones(3, device="cuda").sum().item(), torch.cuda.mem_get_info()[1] >> 30, flush=True)
            os._exit(0)
        os.wait()
    """)
    assert (done.returncode, done.stdout) == (0, "3.0 79\n") and "2 launches" in done.stderr
