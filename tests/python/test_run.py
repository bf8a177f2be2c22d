import json
import multiprocessing
import os
import re
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from conftest import ROOT, SERVED, children, command

import assay

ADD = "add.rn.f32 d, a, b"
ENDLESS = "mov.b32 d, a; again: mad.lo.u32 d, d, d, 2; and.b32 odd, d, a; setp.ne.u32 p, odd, 0; @p bra again"


def test_gives_the_chips_bits(device):
    result = assay.run("div.full.f32 q, a, b", a=np.float32([66]), b=np.float32([33]), device=device)
    assert type(result["q"]) is np.ndarray and result["q"].dtype == np.float32
    assert result["q"].view(np.uint32).tolist() == [0x3FFFFFFF]


def test_broadcasts_any_layout_as_numpy_does(device):
    a = np.random.default_rng(0).random((700, 1500), np.float32)
    for left, right in [(a, a[0]), (a.T, np.float32(3)), (a[::-2, 1::3], 0.5), (a.astype(">f4"), a[:, :1]), (a[:0], 1)]:
        np.testing.assert_array_equal(assay.run(ADD, a=left, b=right, device=device)["d"], left + right, strict=True)
    assert assay.run(ADD, a=1, b=2, device=device)["d"].shape == ()


@pytest.mark.parametrize(
    "kind, given, bits",
    [
        ("f32", np.uint32([0x7F800001]), [0x7F800001]),
        ("f32", np.uint32([0xFFA00123]).view(np.float32), [0xFFA00123]),
        ("f32", [1, 0.1, "0x7f800001", -0.0, float("-inf")], [0x3F800000, 0x3DCCCCCD, 0x7F800001, 1 << 31, 0xFF800000]),
        ("f32", np.array(["nan:0x123", "1.0f"]), [0x7F800123, 0x3F800000]),
        ("f32", np.array([1.5], ml_dtypes.bfloat16), [0x3FC00000]),
        ("f32", np.array([1.5], ml_dtypes.float8_e4m3fnuz), [0x3FC00000]),
        ("f16", np.array([1.5], ml_dtypes.bfloat16), [0x3E00]),
        ("f16", np.array([448], ml_dtypes.float8_e4m3fn), [0x5F00]),
        ("bf16", np.float16([1.5]), [0x3FC0]),
        ("bf16", np.uint16([0xFF81]).view(ml_dtypes.bfloat16), [0xFF81]),
        ("f64", [2**63], [0x43E0 << 48]),
        ("f64", [np.uint64(0xFFF0000000000123).view(np.float64).item()], [0xFFF0000000000123]),
        ("u64", [2**64 - 1, 2**53 + 1, True, 2.0], [2**64 - 1, 2**53 + 1, 1, 2]),
        ("b32", [2, 2.0, -1], [2, 0x40000000, 0xFFFFFFFF]),
        ("s32", [np.int8(-1), np.int8(3)], [0xFFFFFFFF, 3]),
        ("f16x2", "1|2", 0x3C004000),
    ],
)
def test_reads_values_by_the_rules(kind, given, bits):
    width = 32 if kind == "f16x2" else int(kind[-2:])
    result = assay.run(f"mov.b{width} d, a", a=given, inputs=f"a:{kind}", device="model")
    assert result["d"].tolist() == bits


def test_gives_each_type_its_dtype():
    result = assay.run("cvt.rn.bf16.f32 h, a; setp.lt.f32 p, a, 0.0; cvt.rzi.s32.f32 n, a", a=[-2.5], device="model")
    assert {name: (array.dtype, array[0]) for name, array in result.items()} == {
        "h": (ml_dtypes.bfloat16, -2.5),
        "p": (bool, True),
        "n": (np.int32, -2),
    }


def test_takes_dlpack():
    class Tensor:
        array = np.arange(12, dtype=np.float32).reshape(3, 4).T[::-1]

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

        def __dlpack_device__(self):
            return self.array.__dlpack_device__()

    np.testing.assert_array_equal(assay.run(ADD, a=Tensor(), b=1, device="model")["d"], Tensor.array + 1)


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_takes_torchs_tensors(place):
    torch = pytest.importorskip("torch")
    if place == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    for dtype in (torch.float32, torch.bfloat16, torch.float8_e4m3fn, torch.float8_e5m2):
        tensor = torch.tensor([[1.5, -2], [3, 4]], device=place).to(dtype).T
        assert assay.run(ADD, a=tensor, b=1, device="model")["d"].tolist() == [[2.5, 4], [-1, 5]]


def test_takes_names_that_are_not_free():
    values = np.array([(1, 2)], [("%r1", "u4"), ("seed", "u4")])
    for given in (values, {"%r1": [1], "seed": 2}):
        assert assay.run("add.u32 d, %r1, seed", given, device="model")["d"].tolist() == [3]


def test_agrees_with_the_command_on_generated_rows():
    printed = json.loads(
        command("run", ADD, "b=3", "--random=99", "--seed=4", "--range=a=1:2", "--device=model", "--format=json").stdout
    )
    result = assay.run(ADD, b=3, random=99, seed=4, ranges={"a": (1, 2.0)}, device="model")
    assert result.receipt == printed["receipt"]
    assert result.inputs["a"].view(np.uint32).tolist() == [int(row["inputs"]["a"], 16) for row in printed["rows"]]
    np.testing.assert_array_equal(result["d"], result.inputs["a"] + np.float32(3))


def test_reads_a_file_afresh_each_time(tmp_path):
    for step in (1, 2):
        (tmp_path / "k.ptx").write_text(f"add.u32 d, a, {step}")
        assert assay.run(tmp_path / "k.ptx", a=10, device="model")["d"] == 10 + step


def test_passes_other_languages_and_their_modes():
    for denormals, expected in [(3, 2), (0, 0)]:
        result = assay.run("v_add_f32 v10, v4, v4", v4=np.uint32(1), options={"denorm32": denormals}, device="model")
        assert result["v10"].view(np.uint32) == expected


@pytest.mark.parametrize(
    "arguments, words",
    [
        ({"a": 1}, "input 'b' has no value"),
        ({"a": 1, "b": 1, "c": 1}, "'c'"),
        ({"a": [1, 2], "b": [1, 2, 3]}, "do not broadcast"),
        ({"a": [1, 1e99], "b": 1}, "a[1]"),
        ({"a": np.uint64([1]), "b": 1}, "bits or values"),
        ({"a": [np.uint32(1), 2], "b": 1}, "no one meaning"),
        ({"a": np.complex64([1]), "b": 1}, "complex64"),
        ({"a": np.ma.array([1.0], mask=[1]), "b": 1}, "masked"),
        ({"a": None, "b": 1}, "NoneType"),
        ({"a": 1, "b": 1, "opt": 7}, "--opt"),
        ({"a": 1, "b": 1, "options": {"wrong": 1}}, "--wrong"),
        ({"all": True, "b": 1}, "2^28"),
    ],
)
def test_refuses_bad_input(arguments, words):
    with pytest.raises(assay.BadInputError, match=re.escape(words)):
        assay.run(ADD, device="model", **arguments)


def test_raises_each_kind_of_error_and_works_again(device):
    with pytest.raises(assay.FaultError):
        assay.run("ld.global.u32 d, [a]", a=np.uint64(16), device=device)
    with pytest.raises(assay.UnsupportedError, match="cuda:99"):
        assay.Device("cuda:99")
    assert assay.run(ADD, a=1, b=2, device=device)["d"] == 3


def test_warns_at_the_callers_line():
    with pytest.warns(assay.AssayWarning, match="clock") as caught:
        assay.run("mov.u32 t, %clock; add.u32 d, t, a", a=1, device="model:ptx")
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["model", SERVED])
def test_lets_threads_run_and_stops_on_ctrl_c(name):
    with assay.Device(name) as device:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            # A FaultError would come first, if the timer's thread could not run or the signal went unseen.
            assay.run(ENDLESS, a=np.ones(2_000_000, np.uint32), outputs="d", timeout=60, device=device)
        assert assay.run(ADD, a=1, b=2, device=device)["d"] == 3


def test_keeps_one_process_warm_until_it_is_closed():
    before = children()
    with assay.Device(SERVED) as device:
        started = children() - before
        with ThreadPoolExecutor(4) as pool:
            sums = pool.map(lambda n: assay.run(f"add.u32 d, a, {n % 7}", a=n, device=device)["d"], range(100))
            assert list(sums) == [n + n % 7 for n in range(100)]
        assert len(started) == 1 and children() - before == started
    assert children() == before


def add_five(number):
    return int(assay.run("add.u32 d, a, 5", a=number, device=SERVED)["d"])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_gives_a_forked_process_its_own_device():
    assert add_five(1) == 6
    with multiprocessing.get_context("fork").Pool(3) as pool:
        assert pool.map(add_five, range(300), 1) == list(range(5, 305))
    assert add_five(2) == 7


def test_shows_a_table():
    result = assay.run(ADD, a=np.arange(1000), b=0.5, device="model")
    assert repr(result).splitlines()[2].split() == ["3f800000", "(1)", "3f000000", "(0.5)", "3fc00000", "(1.5)"]
    assert "<td><code>3fc00000 (1.5)</code></td>" in result._repr_html_()
    assert "of 1,000 rows" in result._repr_html_()


@pytest.mark.filterwarnings("ignore::assay.AssayWarning")
def test_starts_no_program_without_a_gpu(tmp_path):
    captures = ROOT / "tests/data/capture-v1"
    assay._core.use_worker_program(str(tmp_path / "absent"))
    try:
        assert len(assay.inspect(captures / "calls/module.cubin")) == 2
        assert assay.replay(captures / "list", device="model")[0]["verdict"] == "matches"
        with pytest.raises(assay.UnsupportedError, match="the model does not time"):
            assay.time(ADD, device="model")
    finally:
        assay._core.use_worker_program(str(assay._program.PROGRAM))


@pytest.mark.filterwarnings("ignore::assay.AssayWarning")
def test_does_not_write_over_its_input(tmp_path):
    shutil.copytree(ROOT / "tests/data/capture-v1/list", tmp_path / "list")
    with pytest.raises(assay.BadInputError):
        assay.replay(tmp_path / "list", output_dir=tmp_path / "list", device="model")
    assert assay.replay(tmp_path / "list", device="model")[0]["verdict"] == "matches"


def test_has_a_stub_and_a_version_that_are_the_cores():
    stub = (ROOT / "python/assay/_core.pyi").read_text()
    assert set(re.findall(r"^(?:def |class )?([^\W_]\w*)[(:]", stub, re.M)) == {
        name for name in dir(assay._core) if name[0] != "_"
    }
    assert f'version = "{assay.__version__}"' in (ROOT / "pyproject.toml").read_text()
