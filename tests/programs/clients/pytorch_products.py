"""The products that PyTorch leaves to cuBLAS, each held to the processor's in f64."""

import torch
import torch.nn.functional as F

torch.manual_seed(3)
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
TOLERANCES |= {torch.complex64: 1e-5, torch.complex128: 1e-12}


def compare(name, function, *inputs, tolerance, reference=None):
    wide = (x.to(torch.complex128 if x.is_complex() else torch.float64) for x in inputs)
    expected = (reference or function)(*wide)
    found = function(*(x.cuda() for x in inputs)).cpu().to(expected.dtype)
    error = (found - expected).abs().max() / expected.abs().max()
    print(name, "agrees" if error <= tolerance else f"is out by {error}", flush=True)


def gradient(x, weight, bias):
    weight.requires_grad_()
    return torch.autograd.grad(F.linear(x, weight, bias).square().sum(), weight)[0]


for dtype, tolerance in TOLERANCES.items():
    a, b, c, stack = (torch.randn(shape, dtype=dtype) for shape in ((136, 200), (200, 72), (136, 72), (3, 200, 9)))
    for name, function, inputs in (
        ("plain", torch.mm, (a, b)),
        ("transposed", lambda a, b: b.mH @ a[3:, :].T, (a, b)),
        ("scaled", lambda c, a, b: torch.addmm(c, a, b, beta=0.5, alpha=-2), (c, a, b)),
        ("batched", lambda a, stack: torch.bmm(a.expand(3, -1, -1), stack), (a, stack)),
        ("with a bias", F.linear, (a, b.T, c[0])),
        ("by a vector", lambda a, b: a @ b[:, 1], (a, b)),
        ("of vectors", lambda a: torch.vdot(a[0], a[0]), (a,)),
    ):
        compare(f"{dtype} {name}", function, *inputs, tolerance=tolerance)
    if not dtype.is_complex:
        compare(f"{dtype} gradient", gradient, a, b.T.contiguous(), c[0], tolerance=tolerance)
        compare(f"{dtype} with ReLU", torch._addmm_activation, c[0], a, b, tolerance=tolerance)

a, b, bias = torch.randn(48, 256), torch.randn(32, 256), torch.randn(32)
compare(
    "with GELU", lambda bias, a, b: torch._addmm_activation(bias, a, b.T, use_gelu=True), bias, a, b, tolerance=1e-3
)
whole = [(x * 30).to(torch.int8) for x in (a, b)]
compare("integers", lambda a, b: torch._int_mm(a, b.T), *whole, tolerance=0, reference=lambda a, b: a @ b.T)
narrow = [x.to(torch.float8_e4m3fn) for x in (a, b)]
for name, scales in (
    ("whole", [torch.tensor(0.5), torch.tensor(3.0)]),
    ("rows", [torch.rand(48, 1), torch.rand(1, 32)]),
):
    compare(
        f"FP8 scaled by {name}",
        lambda a, b, a_scale, b_scale: torch._scaled_mm(a, b.T, a_scale, b_scale, out_dtype=torch.bfloat16),
        *narrow,
        *scales,
        tolerance=1e-2,
        reference=lambda a, b, a_scale, b_scale: a @ b.T * a_scale * b_scale,
    )
torch.set_float32_matmul_precision("high")
compare("tf32", lambda a, b: a @ b.T, a, b, tolerance=2e-3)
