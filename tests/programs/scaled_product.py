"""A block-scaled FP8 product in Triton, summed as DeepGEMM does. With FOLDER M N K, it saves its matrices there."""

import sys
from pathlib import Path

import numpy as np
import torch
import triton
import triton.language as tl

BLOCK = 128


@triton.jit
def scaled_product(a, b, scale_a, scale_b, d, n, k, side: tl.constexpr):
    rows = tl.program_id(0) * side + tl.arange(0, side)
    columns = tl.program_id(1) * side + tl.arange(0, side)
    depth = tl.arange(0, side)
    total = tl.zeros((side, side), tl.float32)
    for block in range(k // side):
        left = tl.load(a + rows[:, None] * k + block * side + depth[None, :])
        right = tl.load(b + columns[None, :] * k + block * side + depth[:, None])
        scale = tl.load(scale_a + rows * (k // side) + block) * tl.load(
            scale_b + block * (n // side) + tl.program_id(1)
        )
        total += tl.dot(left, right) * scale[:, None]
    tl.store(d + rows[:, None] * n + columns[None, :], total)


def main():
    folder = Path(sys.argv[1])
    m, n, k = map(int, sys.argv[2:])
    torch.manual_seed(0)
    a, b = ((torch.randn(rows, k) * 50).to(torch.float8_e4m3fn) for rows in (m, n))
    scale_a, scale_b = torch.rand(m, k // BLOCK), torch.rand(k // BLOCK, n // BLOCK)
    d = torch.empty(m, n, device="cuda")
    scaled_product[(m // BLOCK, n // BLOCK)](a.cuda(), b.cuda(), scale_a.cuda(), scale_b.cuda(), d, n, k, BLOCK)
    saved = {"a": a.view(torch.uint8), "b": b.view(torch.uint8).T, "scale_a": scale_a, "scale_b": scale_b, "d": d.cpu()}
    for name, matrix in saved.items():
        np.save(folder / f"{name}.npy", matrix.numpy())


if __name__ == "__main__":
    main()
