"""PyTorch's attention and Triton's tensor maps and clusters, for `capture` to take and the model to replay."""

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel
from triton.tools.tensor_descriptor import TensorDescriptor

torch.manual_seed(0)
triton.set_allocator(lambda size, alignment, stream: torch.zeros(size, dtype=torch.int8).cuda())


def random(*shape, dtype=torch.float16):
    return torch.randn(*shape).to(dtype).cuda()


@triton.jit
def product_by_maps(a, b, c, depth, SIDE: tl.constexpr, STEP: tl.constexpr, SPECIALISE: tl.constexpr):
    row, column = tl.program_id(0) * SIDE, tl.program_id(1) * SIDE
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for first in tl.range(0, depth, STEP, warp_specialize=SPECIALISE):
        total = tl.dot(a.load([row, first]), b.load([column, first]).T, total)
    c.store([row, column], total.to(tl.float16))


@triton.jit
def add_by_own_maps(x, out, rows, columns, SIDE: tl.constexpr):
    source = tl.make_tensor_descriptor(x, [rows, columns], [columns, 1], [SIDE, SIDE], padding_option="nan")
    target = tl.make_tensor_descriptor(out, [rows, columns], [columns, 1], [SIDE, SIDE])
    corner = [tl.program_id(0) * SIDE, tl.program_id(1) * SIDE]
    tile = source.load(corner)
    target.atomic_add(corner, tile * tl.sum((tile != tile).to(tl.float32)).to(tile.dtype))


@triton.jit
def sum_over_a_cluster(x, out, SIDE: tl.constexpr):
    side = tl.arange(0, SIDE)
    tl.store(out + side, tl.sum(tl.load(x + side[:, None] * SIDE + side[None, :]).to(tl.float32), 0))


def attention():
    for dtype, width, dropout in ((torch.float16, 64, 0.0), (torch.bfloat16, 128, 0.1)):
        q, k, v = (random(2, 3, 120, width, dtype=dtype).requires_grad_() for _ in range(3))
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            out = F.scaled_dot_product_attention(q, k, v, dropout_p=dropout, is_causal=True)
        out.backward(random(*out.shape, dtype=dtype))


def products():
    for groups, specialise in ((1, False), (2, False), (1, True)):
        a, b = (TensorDescriptor.from_tensor(random(248, 328), [128, 64]) for _ in range(2))
        c = TensorDescriptor.from_tensor(random(248, 248), [128, 128])
        product_by_maps[(2, 2)](a, b, c, 328, 128, 64, specialise, num_ctas=groups)


def own_maps():
    for dtype in (torch.float16, torch.float32):
        add_by_own_maps[(2, 3)](random(50, 72, dtype=dtype), random(50, 72, dtype=dtype), 50, 72, 32)


attention()
own_maps()
sum_over_a_cluster[(1,)](random(128, 128), random(128, dtype=torch.float32), 128, num_ctas=2)
products()
torch.cuda.synchronize()
