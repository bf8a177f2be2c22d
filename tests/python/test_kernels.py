import json

import ml_dtypes
import numpy as np
import pytest
from conftest import ROOT, SCALE, command

import assay

CAPTURES = ROOT / "tests/data/capture-v1"


@pytest.mark.parametrize(
    "dtype, name",
    [
        (np.float16, "f16"),
        (ml_dtypes.bfloat16, "bf16"),
        (np.float32, "tf32"),
        (np.float64, "f64"),
        (ml_dtypes.float8_e4m3fn, "e4m3"),
        (ml_dtypes.float8_e5m2, "e5m2"),
        (np.int8, "s8"),
    ],
)
def test_mma_of_small_integers_is_exact(device, dtype, name):
    a, b, c = (np.random.default_rng(1).integers(-4, 5, shape) for shape in [(20, 37), (9, 37), (20, 9)])
    product = assay.mma(a.astype(dtype), b.astype(dtype).T, c, device=device)
    assert f".{name}.{name}" in product.instruction
    np.testing.assert_array_equal(product, a @ b.T + c)


def test_mma_shows_what_wgmma_drops(device):
    for via, expected in [("wgmma", 256), ("mma.sync", 256.015625)]:
        product = assay.mma([[256, 2**-6]], "1; 1", type="e4m3", via=via, explain=(0, 0), device=device)
        assert product.d.tolist() == [[expected]]
        assert f"({expected})" in product.explanation and "<td><code>4380" in product._repr_html_()


def test_mma_tells_of_values_that_do_not_fit():
    with pytest.warns(assay.AssayWarning, match="rounded to f16"):
        assay.mma(np.float32([[0.1]]), [[1]], type="f16", device="model")
    with pytest.raises(assay.BadInputError, match="A: "):
        assay.mma([[1e9]], [[1]], device="model")
    with pytest.raises(assay.BadInputError, match="two dimensions"):
        assay.mma([1], [[1]], device="model")


def test_time_needs_a_gpu(device):
    if device.info["hardware"]:
        assert assay.time("fma.rn.f32 d, a, b, c", b=0.5, device=device)[0]["instructions"] == 1
    else:
        with pytest.raises(assay.UnsupportedError, match="time"):
            assay.time("fma.rn.f32 d, a, b, c", device=device)


def test_fixture_runs_on_copies_of_its_arrays(device):
    x, y = np.arange(64, dtype=np.uint32)[::2], np.zeros((4, 8), np.uint32)
    _, after = assay.Fixture("scale", [np.uint32(3), x, y], block=32).run(SCALE, device=device)
    np.testing.assert_array_equal(after, (3 * x).reshape(4, 8), strict=True)
    assert not y.any()
    (in_place,) = assay.Fixture("scale", [np.uint32(3), x, x], block=32).run(SCALE, device=device)
    np.testing.assert_array_equal(in_place, 3 * x)
    with pytest.raises(assay.FaultError, match="^(?!FAIL)"):
        assay.Fixture("scale", [np.uint32(3), x, np.uint64(16)]).run(SCALE, device=device)


def test_fixture_is_saved_in_the_plain_format_and_replaces_nothing(tmp_path):
    fixture = assay.Fixture("scale", [np.uint32(3), np.uint32([1, 2]), np.uint32([0, 0])], grid=(1, 2), block=2)
    fixture.save(tmp_path / "f")
    assert (tmp_path / "f/manifest.txt").read_text().splitlines() == [
        "kernel scale",
        "launch 1 2 1 2 1 1 0",
        "args 24",
        "alloc 0 0x0 8",
        "alloc 1 0x0 8",
        "pointer 8 0 0",
        "pointer 16 1 0",
    ]
    assert (tmp_path / "f/args.bin").read_bytes() == bytes([3] + [0] * 23)
    with pytest.raises(assay.BadInputError, match="not empty"):
        fixture.save(tmp_path / "f")
    with pytest.raises(assay.BadInputError, match="name of a kernel"):
        assay.Fixture("a\nalloc", [np.uint32([1])]).save(tmp_path / "g")
    with pytest.raises(assay.BadInputError, match="argument 0"):
        assay.Fixture("scale", [3])
    assert [path.name for path in tmp_path.iterdir()] == ["f"]


def test_replay_gives_each_capture_a_verdict():
    with pytest.warns(assay.AssayWarning, match="left unset"):
        as_written = assay.replay(CAPTURES / "calls", device="model:ptx")
    for report in (as_written, assay.replay(CAPTURES / "calls", device="model")):
        assert [record["verdict"] for record in report] == ["matches"]
    with pytest.raises(assay.BadInputError, match="nowhere"):
        assay.replay("nowhere")


def test_inspect_gives_the_commands_records():
    cubin = CAPTURES / "calls/module.cubin"
    report = assay.inspect(cubin, threads=256)
    assert report == json.loads(command("inspect", cubin, "--threads=256", "--format=json").stdout)["kernels"]
    assert repr(report).split()[:6] == [
        "name",
        "target",
        "registers",
        "static_shared_bytes",
        "stack_bytes",
        "occupancy.percent",
    ]
    report[0]["name"] = "times<3>"
    assert "times&lt;3&gt;" in report._repr_html_()


def test_devices_has_the_model():
    assert "model" in [record["device"] for record in assay.devices()]
