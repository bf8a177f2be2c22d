"""Long and block-scaled products, and references in f64."""

import json

import ml_dtypes
import numpy as np
import pytest
from conftest import ROOT, command, is_refused, on_model

import assay

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_a_scaled_product_has_the_bits_of_tritons_on_the_chip(device):
    """tests/programs/scaled_product.py saved these on an H200."""
    saved = np.load(ROOT / "tests/data/scaled-product.npz")
    a, b = (saved[name].view(ml_dtypes.float8_e4m3fn) for name in "ab")
    product = assay.mma(a, b, scale_a=saved["scale_a"], scale_b=saved["scale_b"], explain=(3, 130), device=device)
    assert np.array_equal(product.d.view(np.uint32), saved["d"].view(np.uint32))
    assert "These 3 lose most" in product.explanation and product.explanation.count("\n") < 130


@pytest.mark.parametrize("via", ["wgmma", "mma.sync"])
@pytest.mark.parametrize("rows, columns", [(70, 40), (3, 2), (1, 1)])
def test_each_shape_of_scales_reaches_its_elements(device, via, rows, columns):
    random = np.random.default_rng(0)
    a, b, c = (random.integers(-2, 3, shape).astype(np.float32) for shape in [(70, 75), (75, 40), (70, 40)])
    scale_a, scale_b = (2.0 ** random.integers(-2, 3, shape) for shape in [(rows, 3), (3, columns)])

    def spread(scales, lines):
        return scales if len(scales) in (1, lines) else scales.repeat(32, 0)[:lines]

    left = spread(scale_a, 70).repeat(32, 1)[:, :75]
    right = spread(scale_b.T, 40).repeat(32, 1)[:, :75].T
    product = assay.mma(a, b, c, type="e4m3", via=via, scale_a=scale_a, scale_b=scale_b, block=32, device=device)
    assert np.array_equal(product.d, (a * left) @ (b * right) + c)


def test_promotion_keeps_what_the_tensor_cores_drop(device):
    a, b = np.zeros((1, 64)), np.ones((64, 1))
    a[0, [0, 32]] = 256, 2**-6
    sums = [assay.mma(a, b, type="e4m3", via="wgmma", promote=k, device=device).d[0, 0] for k in (None, 64, 32)]
    assert sums == [256, 256, 256 + 2**-6]


@pytest.mark.parametrize("m, k, n", [(130, 65536, 70), (4200, 3, 2100)])
def test_long_sides_are_streamed(m, k, n):
    random = np.random.default_rng(1)
    a, b = (random.integers(-3, 4, shape).astype(np.float16) for shape in [(m, k), (k, n)])
    np.save("a.npy", a)
    np.save("b.npy", np.asfortranarray(b))
    assert on_model("mma", "a.npy", "b.npy", "-o", "d.npy").returncode == 0
    assert np.array_equal(np.load("d.npy"), a.astype(np.float32) @ b.astype(np.float32))


def test_mistakes_are_named():
    np.save("long.npy", np.zeros((1, 65537), np.float16))
    np.save("a.npy", np.zeros((3000, 1), np.float16))
    np.save("b.npy", np.zeros((1, 3000), np.float16))
    for arguments, words in [
        (["long.npy", "1"], "65,536"),
        (["a.npy", "b.npy"], "-o FILE.npy"),
        (["1", "1", "--scale-a", "1 2"], "must be 1 x 1"),
        (["1", "1", "--block=32"], "--scale-a"),
        (["1", "1", "--type=e4m3", "--promote=48"], "multiple of 32"),
        (["1", "1", "--type=s8", "--promote=32"], "f32"),
    ]:
        assert is_refused(on_model("mma", *arguments), words), arguments


def test_a_reference_in_f64_is_rounded_to_the_results_type():
    reference = np.array([0.1, 1 / 3, 1e-42, 1e300])
    with np.errstate(over="ignore"):
        result = reference.astype(np.float32)
    np.save("reference.npy", reference)
    np.save("result.npy", result)
    assert "same on 4 f32 elements, with A rounded from f64" in command("compare", "reference.npy", "result.npy").stdout
    result[1] = np.nextafter(result[1], np.float32(1))
    np.save("result.npy", result)
    (array,) = json.loads(command("compare", "result.npy", "reference.npy", "--format=json").stdout)["arrays"]
    assert (array["different"], array["max_ulp"], array["rounded_from_f64"]) == (1, 1, "b")
