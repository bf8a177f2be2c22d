"""Unmodified uses of PyTorch, Triton and CuPy. The argument names one; it prints a checksum of the result."""

import hashlib
import sys


def triton_matmul(torch):
    import triton
    import triton.language as tl

    globals()["tl"] = tl  # Triton looks names up among the module's globals.

    @triton.jit
    def matmul(a, b, c, n, side: tl.constexpr):
        rows = tl.program_id(0) * side + tl.arange(0, side)
        columns = tl.program_id(1) * side + tl.arange(0, side)
        depth = tl.arange(0, side)
        total = tl.zeros((side, side), tl.float32)
        for start in range(0, n, side):
            left = tl.load(a + rows[:, None] * n + start + depth[None, :], eviction_policy="evict_last")
            total += tl.dot(left, tl.load(b + (start + depth[:, None]) * n + columns[None, :]))
        tl.store(c + rows[:, None] * n + columns[None, :], total)

    a, b = (torch.randn(256, 256, dtype=torch.half).cuda() for _ in range(2))
    c = torch.empty(256, 256, device="cuda")
    # Two modules with one kernel's name.
    matmul[(4, 4)](a, b, c, 256, 64)
    matmul[(8, 8)](a, b, c, 256, 32)
    matmul[(4, 4)](b, a, c, 256, 64)
    return c


def with_torch(name):
    import torch

    torch.manual_seed(0)

    def random(*shape, dtype=torch.float32):
        return torch.randn(*shape).to(dtype).cuda()

    def attention():
        parts = (random(2, 8, 512, 64, dtype=torch.bfloat16) for _ in range(3))
        return torch.nn.functional.scaled_dot_product_attention(*parts, is_causal=True)

    work = {
        "softmax": lambda: torch.softmax(random(4096, 3000), dim=1),
        "in_place": lambda: random(1 << 20).add_(random(1 << 20)),
        "gemm": lambda: random(2048, 1024, dtype=torch.bfloat16) @ random(1024, 3072, dtype=torch.bfloat16),
        "attention": attention,
        "triton": lambda: triton_matmul(torch),
    }
    return work[name]().cpu().view(torch.uint8).numpy()


def with_cupy():
    import cupy
    import numpy

    kernel = cupy.ElementwiseKernel("T x, T y", "T z", "z = sin(x) * y", "wave")
    x = cupy.asarray(numpy.arange(100000, dtype=numpy.float32))
    return kernel(x[::2], x[1::2]).get()


if __name__ == "__main__":
    result = with_cupy() if sys.argv[1] == "cupy" else with_torch(sys.argv[1])
    print(hashlib.sha256(result.tobytes()).hexdigest())
