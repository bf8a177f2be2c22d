"""`assay emulate`, with programs that nvcc builds, and with CUDA's libraries through ctypes."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, command, is_refused

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PROGRAMS = ROOT / "tests/programs"
TOOLKIT = Path(sysconfig.get_path("purelib"), "nvidia/cu13")
NVCC = [TOOLKIT / "bin/nvcc", "-L", TOOLKIT / "lib", "-std=c++20", "-w"]

PRELUDE = """
from ctypes import *
cuda = CDLL("libcudart.so.13")
def made(call, *arguments):
    handle = c_void_p()
    assert call(byref(handle), *arguments) == 0
    return handle
"""

OVERRUN = """
#include <unistd.h>
__global__ void fill(int* values) { values[threadIdx.x] = 7; }
int main(int count, char**) {
    int* values;
    cudaMalloc(&values, 40);
    fill<<<1, 10>>>(values);
    fill<<<1, 11>>>(values);
    if (count > 1) { cudaDeviceSynchronize(); _exit(0); }
}"""


def emulate(*program, options=()):
    return command("emulate", *options, "--", *program)


def python(code, *arguments, options=()):
    return emulate(sys.executable, "-c", PRELUDE + textwrap.dedent(code), *arguments, options=options)


def build(*arguments, source=None):
    if not NVCC[0].exists():
        pytest.skip("NVIDIA's compiler is not among this Python's packages")
    if source:
        Path("p.cu").write_text(source)
    done = emulate(*NVCC, *arguments, *(["p.cu", "-arch=sm_90"] if source else []))
    assert done.returncode == 0, done.stderr
    return "./a.out"


def test_calls_answer_as_nvidias_do():
    done = emulate(build(*PROGRAMS.glob("calls/*.cu"), "-arch=sm_90", "-lcuda"))
    assert done.stdout.splitlines() == (PROGRAMS / "calls/expected.txt").read_text().splitlines()
    assert is_refused(done, "; 2 faults", 3)


def test_thrust_gives_the_chips_bytes():
    done = emulate(build(PROGRAMS / "clients/thrust_and_cub.cu"))
    assert (done.returncode, done.stdout) == (0, (PROGRAMS / "clients/thrust_and_cub.expected").read_text())


def test_triton_gives_the_chips_bytes(monkeypatch):
    pytest.importorskip("triton")
    monkeypatch.setenv("TRITON_HOME", os.getcwd())
    done = emulate(sys.executable, "-B", PROGRAMS / "clients/triton_alone.py")
    assert (done.returncode, done.stdout) == (0, (PROGRAMS / "clients/triton_alone.expected").read_text())


def test_output_input_and_status_pass_through():
    done = command("emulate", "--", "sh", "-c", "cat; echo own >&2; exit 9", input="text")
    assert (done.returncode, done.stdout) == (9, "text")
    assert done.stderr == "own\nassay: nothing was emulated: the program did not start CUDA\n"
    assert emulate("sh", "-c", "kill -TERM $$").returncode == -signal.SIGTERM
    assert is_refused(emulate("./absent"), "absent", 4)


@pytest.mark.parametrize("script", ["./a.out", "./a.out leaves_at_once", "./a.out & ./a.out; wait; true"])
def test_a_fault_counts_though_the_program_ignores_it(script):
    build("-lineinfo", source=OVERRUN)
    done = emulate("sh", "-c", script)
    assert is_refused(done, "p.cu", 3) and re.search(
        "kernel fill.*thread 10 .*past the end of the buffer of 40", done.stderr
    )


def test_the_report_has_each_kernel_and_failure(monkeypatch):
    monkeypatch.setenv("PYTEST_CURRENT_TEST", "some test")
    program = build(source=OVERRUN)
    assert emulate(program, options=["--report", "r.json"]).returncode == 3
    report = json.loads(Path("r.json").read_text())
    ((kernel,), (fault,)) = report["kernels"], report["faults"]
    assert (kernel["name"], kernel["launches"], kernel["verification"]) == ("fill(int*)", 2, "sampled")
    assert kernel["seconds"] > 0 and fault["test"] == "some test"
    assert (report["status"], report["program_status"]) == (3, 0)
    for name in ("a.out", "p.cu"):
        assert emulate(program, options=["--report", name]).returncode == 2


def test_a_call_that_we_lack_names_itself_but_looking_is_free():
    done = python("print(cuda.cudaMallocArray(None, None, 0, 0, 0), cuda.cudaGetLastError())")
    assert is_refused(done, "cudaMallocArray: assay lacks this call", 4) and done.stdout == "801 801\n"
    done = python("""
        driver = CDLL("libcuda.so")
        assert cuda.cudaMallocArray and driver.cuInit(0) == 0
        found = c_void_p()
        assert driver.cuGetProcAddress_v2(b"cuArrayCreate", byref(found), 13000, c_uint64(0), None) == 0 and found
        assert driver.cuGetExportTable(byref(found), bytes(range(16))) != 0
    """)
    assert done.returncode == 0, done.stderr


def test_nvidias_own_runtime_gets_one_message_with_the_way_on():
    build(source=OVERRUN)
    subprocess.run([*NVCC, "p.cu"], check=True)
    done = emulate("./a.out")
    assert is_refused(done, "a.out has NVIDIA's own runtime linked in", 4) and done.stderr.count("-cudart shared") == 1


def test_ours_win_over_a_path_and_over_a_programs_own_search_path():
    program = build(
        "-Xlinker", f"--disable-new-dtags,-rpath={TOOLKIT}/lib", source="int main() { return cudaFree(0); }"
    )
    assert emulate(program).returncode == 0
    assert python(f"assert CDLL('{TOOLKIT}/lib/libcudart.so.13').cudaFree(None) == 0").returncode == 0


def test_cuda_12_has_its_own_layout_beside_13():
    done = python("""
        for release in (12, 13):
            runtime, version, properties = CDLL(f"libcudart.so.{release}"), c_int(), (c_int * 300)()
            runtime.cudaRuntimeGetVersion(byref(version))
            runtime.cudaGetDeviceProperties(properties, 0)
            print(version.value // 1000, 4 * list(properties).index(132), 4 * list(properties).index(232448))
    """)
    # The offsets of multiProcessorCount and sharedMemPerBlockOptin in each release's driver_types.h.
    assert done.stdout == "12 388 696\n13 384 672\n"


def test_every_call_that_we_have_is_in_a_library():
    code = "import os, subprocess; subprocess.run('nm -D --defined-only $ASSAY_EMULATE_FOLDER/lib*', shell=True)"
    symbols = {re.sub("@.*", "", line.split()[-1]) for line in python(code).stdout.splitlines() if line}
    exported = {re.sub("^assay_|_in_(12|own_header)$", "", name) for name in symbols if name.startswith("assay_")}
    assert len(exported) > 500 and exported - symbols == {"lacks", "assayGetLastErrorMessage"}


def test_memory_is_committed_only_when_touched():
    done = python("""
        import resource
        memory = made(cuda.cudaMalloc, c_size_t(70 << 30))
        assert cuda.cudaMemset(c_void_p(memory.value + (69 << 30)), 1, c_size_t(4096)) == 0
        assert cuda.cudaDeviceSynchronize() == 0
        print(cuda.cudaMalloc(byref(memory), c_size_t(10 << 30)), resource.getrusage(0).ru_maxrss < 500_000)
    """)
    assert (done.returncode, done.stdout) == (0, "2 True\n")


def test_managed_memory_has_one_address_and_its_own_bounds():
    program = build(
        source=r"""#include <cstdio>
        __managed__ int first = 5;
        __global__ void point(int** pointers, int place) { first += 2; pointers[place] = &first; }
        int main() {
            int** pointers;
            cudaMallocManaged(&pointers, 8);
            first *= 10;
            point<<<1, 1>>>(pointers, 0);
            cudaDeviceSynchronize();
            printf("%d %d", *pointers[0], pointers[0] == &first);
            point<<<1, 1>>>(pointers, 1);
        }"""
    )
    done = emulate(program)
    assert done.stdout == "52 1" and is_refused(done, "past the end of the buffer of 8", 3)


@pytest.mark.parametrize("place, status", [(2, 0), (3, 3)])
def test_an_atomic_on_the_last_half_takes_its_word_but_may_not_change_the_rest(place, status):
    source = f"""#include <cuda_fp16.h>
        __global__ void count(half* values) {{ atomicAdd(values + {place}, half(1)); }}
        int main() {{
            half* values; cudaMallocHost(&values, 6); values[2] = 0;
            count<<<40, 33>>>(values); cudaDeviceSynchronize(); return values[2] != half(1320);
        }}"""
    assert emulate(build(source=source)).returncode == status


def test_a_thread_has_its_own_default_stream_if_it_was_built_so():
    source = """__global__ void k() {}
        int main() {
            cudaGraph_t graph; size_t nodes = 0;
            if (cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal)) return 9;
            k<<<1, 1>>>(); cudaStreamEndCapture(0, &graph); cudaGraphGetNodes(graph, nullptr, &nodes);
            return nodes;
        }"""
    assert emulate(build(source=source)).returncode == 9
    assert emulate(build("--default-stream=per-thread", "-rdc=true", source=source)).returncode == 1


def test_times_of_events_are_positive_and_the_same_in_each_run():
    code = """
        start, end = made(cuda.cudaEventCreate), made(cuda.cudaEventCreate)
        time, memory = c_float(), made(cuda.cudaMalloc, 8)
        for fills in (0, 3):
            cuda.cudaEventRecord(start, None)
            [cuda.cudaMemsetAsync(memory, 0, 8, None) for _ in range(fills)]
            cuda.cudaEventRecord(end, None)
            assert cuda.cudaEventSynchronize(end) == cuda.cudaEventElapsedTime(byref(time), start, end) == 0
            print(time.value)
    """
    first, second = (python(code).stdout for _ in range(2))
    idle, busy = map(float, first.split())
    assert first == second and 0 < idle < busy


@pytest.mark.parametrize("outer, inner", [("emulate", "capture"), ("capture", "emulate")])
def test_a_failing_launch_can_be_captured(outer, inner):
    options = {"emulate": [], "capture": ["--kernel=^fill|_Z4fill", "--limit=2", "-o", "taken"]}
    done = command(outer, *options[outer], "--", PROGRAM, inner, *options[inner], "--", build(source=OVERRUN))
    assert is_refused(done, "has only the inputs", 3)
    good, bad = sorted(Path("taken").iterdir())
    assert "matches the program" in command("replay", good, "-d", "model").stdout
    assert is_refused(command("replay", bad, "-d", "model"), "thread 10", 3)
    assert json.loads((good / "capture.json").read_text())["device"]["name"] == "Hopper in software"


def test_the_model_does_not_pass_for_a_gpu_with_assay_itself():
    assert is_refused(emulate(PROGRAM, "run", "not.b32 d, a", "a=1", "-d", "cuda"), "there is no GPU", 4)
    assert "origin: model" in emulate(PROGRAM, "run", "not.b32 d, a", "a=1").stderr


def test_a_terminal_shows_a_long_launch():
    program = build(
        source="""#include <unistd.h>
        __global__ void wait_for(volatile int* flag) { while (*flag == 0) {} }
        int main() {
            int* flag; cudaMallocHost(&flag, 4); *flag = 0;
            wait_for<<<1, 1>>>(flag); read(0, flag, 1); return cudaDeviceSynchronize();
        }"""
    )
    ours, terminal = pty.openpty()
    with subprocess.Popen(
        [PROGRAM, "emulate", "--", "timeout", "60", program], stdin=subprocess.PIPE, stderr=terminal
    ) as running:
        os.close(terminal)
        shown = b""
        while b"0 of 1 group of wait_for" not in shown:
            shown += os.read(ours, 4096)
        running.communicate(b"x")
    os.close(ours)
    assert running.returncode == 0


def test_pythons_own_customisation_still_runs(monkeypatch):
    Path("sitecustomize.py").write_text("value = 5")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    assert python("import sitecustomize; print(sitecustomize.value)").stdout == "5\n"


PRODUCT = """
    import sys, numpy as np
    blas, (a, b, c) = CDLL("libcublas.so.13"), (np.load(f"{name}.npy") for name in "abc")
    def on_device(values):
        memory = made(cuda.cudaMalloc, values.nbytes)
        cuda.cudaMemcpy(memory, values.ctypes, values.nbytes, 1)
        return memory
    kind, result = {"float16": 2, "float32": 0}[a.dtype.name], on_device(c)
    (rows, depth), columns = a.shape, b.shape[0] + int(sys.argv[1])
    blas.cublasGemmEx(made(blas.cublasCreate_v2), 1, 0, columns, rows, depth, byref(c_float(1)),
                      on_device(b), kind, depth, on_device(a), kind, depth,
                      byref(c_float(float(sys.argv[2]))), result, 0, columns, 68, -1)
    cuda.cudaMemcpy(c.ctypes, result, c.nbytes, 2)
    np.save("d.npy", c)
"""


PRODUCT_BESIDE_A_FILL = """
    import sys
    blas, stream = CDLL("libcublas.so.13"), made(cuda.cudaStreamCreateWithFlags, 1)
    memory = made(cuda.cudaMalloc, 4096)
    cuda.cudaMemset(memory, 0, 4096)
    cuda.cudaDeviceSynchronize()
    a, b, c, filled = (c_void_p(memory.value + offset) for offset in (0, 1024, 2048, int(sys.argv[1])))
    blas.cublasSgemm_v2(made(blas.cublasCreate_v2), 0, 0, 4, 4, 4, byref(c_float(1)), a, 8, b, 4,
                        byref(c_float(0)), c, 4)
    cuda.cudaMemsetAsync(filled, 0, 4, stream)
    cuda.cudaDeviceSynchronize()
"""


@pytest.mark.parametrize("offset, status", [(32, 3), (16, 0), (1024 + 60, 3), (1024 + 64, 0), (2048, 3)])
def test_a_product_races_with_other_streams_at_its_elements(offset, status):
    done = python(PRODUCT_BESIDE_A_FILL, offset)
    assert (done.returncode, "a call of a library" in done.stderr) == (status, status == 3)


def save_operands(dtype):
    random = np.random.default_rng(1)
    a, b = (random.normal(size=(rows, 150)).astype(dtype) for rows in (130, 21))
    c = random.normal(size=(130, 21)).astype(np.float32)
    for name, values in dict(a=a, b=b, c=c, turned=b.T).items():
        np.save(name, values)
    return a, b, c


def test_a_product_is_stood_in_for_and_says_so():
    a, b, c = save_operands(np.float32)
    done = python(PRODUCT, 0, 0.5, options=["--report=r.json"])
    assert done.returncode == 0 and "not cuBLAS's bits: cublasGemmEx" in done.stderr.splitlines()[-1]
    assert [(use["call"], use["calls"]) for use in json.loads(Path("r.json").read_text())["stood_in"]] == [
        ("cublasGemmEx", 1)
    ]
    np.testing.assert_allclose(np.load("d.npy"), a.astype(float) @ b.T + 0.5 * c, rtol=1e-7)
    assert is_refused(python(PRODUCT, 1, 0), "cublasGemmEx: an operand", 3)


def test_a_product_of_halves_has_the_tensor_cores_sums():
    save_operands(np.float16)
    assert (
        python(PRODUCT, 0, 0).returncode
        == command("mma", "a.npy", "turned.npy", "-d", "model", "-o", "e.npy").returncode
        == 0
    )
    assert np.load("d.npy").tobytes() == np.load("e.npy").tobytes()
