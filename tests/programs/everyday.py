"""Everyday operations of PyTorch and Triton, for `capture` to take and the model to replay.

The data is made on the host. Nothing here calls a vendor's library, or adds floats atomically.
"""

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel

torch.manual_seed(0)
torch.backends.cudnn.enabled = False


def random(*shape, dtype=torch.float32):
    return torch.randn(*shape).to(dtype).cuda()


def whole(limit, *shape):
    return torch.randint(limit, shape).cuda()


def elementwise():
    for dtype in (torch.float32, torch.float16, torch.bfloat16, torch.float64):
        a, b = random(37, 65, dtype=dtype), random(37, 65, dtype=dtype)
        for function in (torch.exp, torch.sin, torch.tanh, torch.erf, F.gelu, F.silu, torch.rsqrt, torch.lgamma):
            function(a)
        for function in (torch.add, torch.div, torch.pow, torch.maximum, torch.gt, torch.remainder):
            function(a, b)
        a.t().contiguous()
        a[:, 1:] * b[:, :1]
    a = random(1000)
    for dtype in (torch.float16, torch.bfloat16, torch.int8, torch.int64, torch.float8_e4m3fn, torch.complex64):
        a.to(dtype).to(torch.complex128 if dtype.is_complex else torch.float64)
    n = whole(1000, 999)
    n // (n % 7 + 1), n << 3 ^ n, torch.gcd(n, n + 6), torch.where(n > 5, n, -n), torch.arange(77, device="cuda")
    torch.complex(a, a.flip(0)).exp().abs()


def reductions():
    for dtype in (torch.float32, torch.float16, torch.float64):
        a = random(70, 300, dtype=dtype)
        a.sum(), a.sum(0), a.mean(1), a.var(1), a.max(1), a.argmin(), a.norm(), a.cumsum(1), a.cumprod(0), (a > 3).any()
        a.softmax(1), a.log_softmax(0), a.topk(5), a.sort(1), a.median(1), a.kthvalue(3), a.mode(1)
    n = whole(50, 9000)
    (
        n.sort(),
        n.cumsum(0),
        n.unique(),
        n.nonzero(),
        n.bincount(),
        torch.searchsorted(n.sort().values, n),
        n.int().argsort(),
    )


def indexing():
    a, rows = random(50, 40), whole(50, 30)
    a[rows], a.index_select(0, rows), a.gather(1, whole(40, 50, 8)), a[a > 1], torch.cat([a, a], 1), a.roll(3, 1)
    a.triu(), F.pad(a[None], (2, 3), mode="reflect"), F.embedding(rows, a), F.one_hot(rows), a.repeat_interleave(3, 0)
    a.index_put((rows,), random(30, 40), accumulate=True)


def layers():
    for dtype in (torch.float32, torch.bfloat16):
        x, scale = random(4, 8, 16, 32, dtype=dtype).requires_grad_(), random(32, dtype=dtype).requires_grad_()
        for y in (
            F.layer_norm(x, (32,), scale, scale),
            F.rms_norm(x, (32,), scale),
            F.group_norm(x, 2),
            F.batch_norm(x, None, None, training=True),
            F.max_pool2d(x, 2),
            F.avg_pool2d(x, 3),
            F.dropout(x),
            F.cross_entropy(x.view(-1, 32), whole(32, 512)),
        ):
            y.sum().backward()
        with torch.no_grad():
            F.interpolate(x, scale_factor=1.5, mode="bicubic")
            F.conv2d(x, random(8, 1, 3, 3, dtype=dtype), groups=8)
    torch.rand(500, device="cuda"), torch.randn(500, device="cuda"), torch.randperm(300, device="cuda")
    for dtype, backend in (
        (torch.float16, SDPBackend.FLASH_ATTENTION),
        (torch.float32, SDPBackend.EFFICIENT_ATTENTION),
    ):
        q = random(1, 2, 96, 64, dtype=dtype)
        with sdpa_kernel(backend):
            F.scaled_dot_product_attention(q, q, q, is_causal=True)


@triton.jit
def tiled_product(a, b, c, depth, SIDE: tl.constexpr, STEP: tl.constexpr):
    side, step = tl.arange(0, SIDE), tl.arange(0, STEP)
    total = tl.zeros((SIDE, SIDE), c.dtype.element_ty)
    for first in range(0, depth, STEP):
        left = tl.load(a + side[:, None] * depth + first + step[None, :], mask=first + step[None, :] < depth)
        right = tl.load(b + side[None, :] * depth + first + step[:, None], mask=first + step[:, None] < depth)
        total = tl.dot(left, right, total, out_dtype=c.dtype.element_ty)
    tl.store(c + side[:, None] * SIDE + side[None, :], total)


@triton.jit
def attention(q, out, length, SIDE: tl.constexpr):
    side = tl.arange(0, SIDE)
    places = side[:, None] * SIDE + side[None, :]
    queries = tl.load(q + places)
    largest, weight = tl.full((SIDE,), -1e30, tl.float32), tl.zeros((SIDE,), tl.float32)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for first in range(0, length, SIDE):
        keys = tl.load(q + first * SIDE + places)
        scores = tl.dot(queries, tl.trans(keys))
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        shares, kept = tl.exp2(scores - new_largest[:, None]), tl.exp2(largest - new_largest)
        total = total * kept[:, None] + tl.dot(shares.to(keys.dtype), keys)
        largest, weight = new_largest, weight * kept + tl.sum(shares, 1)
    tl.store(out + places, total / weight[:, None])


@triton.jit
def row_statistics(x, out, counts, length, WIDTH: tl.constexpr):
    places = tl.program_id(0) * length + tl.arange(0, WIDTH)
    is_inside = tl.arange(0, WIDTH) < length
    row = tl.load(x + places, mask=is_inside, other=0).to(tl.float32)
    mixed = tl.softmax(row) + tl.cumsum(row) * tl.sort(row) + tl.rand(7, places) + tl.argmax(row, 0)
    tl.store(out + places, mixed, mask=is_inside)
    tl.atomic_add(counts + tl.arange(0, 8), tl.histogram(tl.abs(row).to(tl.int32), 8))


def triton_kernels():
    for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float8_e4m3fn, torch.int8, torch.float64):
        sums = {torch.int8: torch.int32, torch.float64: dtype}.get(dtype, torch.float32)
        for side in (32, 64):
            a, b = random(side, 208, dtype=dtype), random(side, 208, dtype=dtype)
            tiled_product[(1,)](a, b, random(side, side, dtype=sums), 208, side, 32)
    attention[(1,)](random(256, 64, dtype=torch.float16), random(64, 64), 256, 64)
    for dtype in (torch.float32, torch.bfloat16):
        row_statistics[(6,)](random(6, 500, dtype=dtype), random(6, 500, dtype=dtype), whole(1, 8).int(), 500, 512)


for work in (elementwise, reductions, indexing, layers, triton_kernels):
    work()
torch.cuda.synchronize()
