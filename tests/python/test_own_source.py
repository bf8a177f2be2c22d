"""CUDA C++ as snippets and functions, `accuracy`, and suites that name C functions."""

import ctypes
import json
import math
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, command, is_refused, on_model, tool

import assay

pytestmark = pytest.mark.usefixtures("in_empty_folder")

SOURCE = """#include <cuda_fp16.h>
#include "own.cuh"
__device__ float mad(float a, float b, float c) { return a * b + c; }
__device__ __half sum(__half a, const __half& b) { return __hadd(a, b); }
__device__ void split(unsigned max, unsigned* high, unsigned& low) { *high = max >> 16; low = max & LOW; }
__global__ void unused(float* p) { p[0] = mad(p[1], p[2], p[3]); }
int main() { unused<<<1, 1>>>(nullptr); }
"""


@pytest.fixture
def mine():
    Path("own.cuh").write_text("#define LOW 0xffff\n")
    Path("mine.cu").write_text(SOURCE)


def test_a_functions_operands_come_from_its_signature(mine, device):
    assert assay.run("mine.cu:sum", a=1.0, b=2.5, device=device)["d"] == np.float16(3.5)
    halves = assay.run("mine.cu:split", max=0x12345678, device=device)
    assert (halves["high"], halves["low"]) == (0x1234, 0x5678)


def test_products_and_sums_fuse_as_with_nvcc(mine, device):
    near_one = 1 + 2.0**-12
    assert assay.run("mine.cu:mad", a=near_one, b=near_one, c=-1 - 2.0**-11, device=device)["d"] == 2.0**-24


def test_fast_math_flushes_subnormals(device):
    code = "in float x; out float d; d = x * 3;"
    results = [assay.run(code, x=1e-40, isa="cuda", options={"fast_math": fast}, device=device)["d"] for fast in (0, 1)]
    assert results == [np.float32(1e-40) * np.float32(3), 0]


@pytest.mark.parametrize(
    "kind, value, bits", [("__half", 1.5, "3e00"), ("__nv_bfloat16", 1.5, "3fc0"), ("__nv_fp8_e4m3", 1000, "7e")]
)
def test_narrow_floats_are_operands(kind, value, bits):
    done = on_model("run", f"in float x; out {kind} d; d = {kind}(x);", f"x={value}", "--format=hex")
    assert done.stdout.split() == [bits]


def test_headers_are_found_and_read_afresh():
    Path("inc").mkdir()
    code = '#include "k.h"\nin int x; out int d; d = x + K;'
    assert is_refused(on_model("run", code, "x=1"), "--include")
    for constant in (2, 3):
        Path("inc/k.h").write_text(f"#define K {constant}\n")
        assert int(on_model("run", code, "x=1", "-I", "inc", "--format=hex").stdout, 16) == 1 + constant


def test_errors_point_at_the_users_line():
    Path("bad.cu").write_text("// A comment.\n__device__ float f(float x) {\n    return nothing(x);\n}\n")
    assert is_refused(on_model("run", "bad.cu:f", "x=1"), "bad.cu, line 3, column 12")
    assert is_refused(on_model("run", "in float x;\nout float d;\nd = y;", "x=1"), "line 3, column 5")


def test_a_function_is_either_side_and_is_recorded(mine):
    for sides in (["mine.cu:mad", "fma.rn.f32 d, a, b, c"], ["fma.rn.f32 d, a, b, c", "mine.cu:mad"]):
        assert on_model("diff", *sides, "--random=5e3").returncode == 0
    assert on_model("diff", "mine.cu:mad", "mul.rn.f32 t, a, b; add.rn.f32 d, t, c", "--random=5e3").returncode == 1
    Path("f.cu").write_text("__device__ float f(float x) { return expf(x); }")
    Path("s.suite").write_text("[f]\ncode = f.cu:f\nfast-math = 1\n")
    assert on_model("record", "s.suite", "-o", "s.recording").returncode == 0
    Path("f.cu").unlink()
    assert "1 of 1 probe same" in on_model("check", "s.recording").stdout


def test_edges_and_random_rows_combine():
    def rows(*flags):
        return on_model("run", "mov.b32 d, a", "--format=hex", *flags).stdout.split()

    assert rows("--edges", "--random=100") == rows("--edges") + rows("--random=100")


@pytest.mark.parametrize(
    "exact, function",
    [
        ("erfc", math.erfc),
        ("lgamma", math.lgamma),
        ("tgamma", math.gamma),
        ("asinh", math.asinh),
        ("1 / (1 + exp(-a))", lambda x: 1 / (1 + math.exp(-x))),
        ("(exp(a) - 1) - a / 2", lambda x: math.expm1(x) - x / 2),
    ],
)
def test_true_values_are_those_of_the_c_library(exact, function):
    for x in np.float32([1e-30, 0.3, 2.5, 7]):
        expected = np.float32(function(float(x))).view(np.uint32)
        assert assay.diff(
            f"mov.f32 t, a; mov.f32 d, 0f{expected:08x}", a=x, outputs="d", exact=exact, device="model"
        ).same


def test_an_expression_is_rounded_once_even_at_a_tie():
    tie = Fraction(1) + Fraction(1, 2**24)
    assert np.float32(float(tie)) == 1
    assert assay.diff("add.rn.f32 d, a, b", a=1.0, b=2.0**-24, exact="a + b", device="model").same
    assert assay.diff("fma.rn.f32 d, a, b, c", exact="a * b + c", random=20000, device="model").same


def test_a_relative_error_next_to_the_subnormals_is_not_lost():
    found = assay.diff("mul.f32 d, a, 0.0", a=np.float32([2.0**-126, 1]), exact="tanh", device="model")
    assert any(line.split()[:2] == ["relative", "1"] for line in repr(found).splitlines() if line.strip())


def test_candidates_share_a_table_and_a_plot():
    Path("c.c").write_text("float right(float x) { return 1 / x; }\nfloat wrong(float x) { return 2 / x; }\n")
    candidates = ["rcp.rn.f32 d, a", "c.c:right", "c.c:wrong"]
    flags = ["--exact=rcp", "--random=5e3", "--range=a=1:2"]
    done = on_model("accuracy", *candidates, *flags, "--format=json", "--plot=p.svg")
    reports = {record["name"]: record["report"]["max_ulp"] for record in json.loads(done.stdout)["candidates"]}
    assert reports == {"rcp.rn.f32 d, a": 0, "right": 0, "wrong": 2**23}
    assert all(name in Path("p.svg").read_text() for name in reports)
    assert [on_model("accuracy", *some, *flags, "--ulp=0").returncode for some in (candidates[:2], candidates)] == [
        0,
        1,
    ]
    assert assay.accuracy("c.c:right", exact="rcp", edges=True, device="model")[0]["report"]["different"] == 0


def test_one_check_holds_every_function_of_a_suite():
    done = on_model("check", ROOT / "examples/emulator.suite", "--format=json")
    assert done.returncode == 1
    assert "1 of 2" in on_model("check", ROOT / "examples/emulator.suite").stdout
    Path("r.c").write_text("float rcp(float x) { return 1 / x; }\n")
    suite = "[rcp]\ncode = rcp.approx.f32 d, a\nhost = r.c:rcp\ninputs = random 1e4\nrange = a=1:2\n"
    for tolerance, flags, status in [
        ("", [], 1),
        ("ulp = 1\n", [], 0),
        ("", ["--ulp=1"], 0),
        ("ulp = 0\n", ["--ulp=1"], 1),
    ]:
        Path("r.suite").write_text(suite + tolerance)
        assert on_model("check", "r.suite", *flags).returncode == status


def test_a_correct_function_gets_corner_cases_under_its_name():
    host = f"{ROOT}/examples/emulator.c:emulate_popc"
    for name in ("one", "two"):
        flags = ["--host", host, "--random=100", "--emit=c", "--emit-name", name, "-o", f"{name}.h"]
        assert command("diff", "popc.b32 d, a", "-d", "model", *flags).returncode == 0
    Path("t.c").write_text(
        '#include "one.h"\n#include "two.h"\nint right(void) { int n = 0; for (int i = 0; i < two_case_count; ++i)'
        " n += one_cases[i].d == __builtin_popcount(two_cases[i].a); return n == one_case_count ? n : 0; }"
    )
    subprocess.run([tool("cc"), "-shared", "-fPIC", "t.c", "-o", "t.so"], check=True)
    assert ctypes.CDLL(str(Path("t.so").resolve())).right() > 10
