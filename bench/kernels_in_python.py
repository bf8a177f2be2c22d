"""Prints the processor's seconds for one piece of work, after a first run: kernels_in_python.py WORK DEVICE"""

import sys
import time
from collections.abc import Callable

import torch
import triton
import triton.language as tl

SIDE = 1024
TYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "e4m3": torch.float8_e4m3fn}


@triton.jit  # type: ignore[untyped-decorator]
def product(a: tl.tensor, b: tl.tensor, out: tl.tensor, side: tl.constexpr) -> None:
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)
    total = tl.zeros((128, 128), tl.float32)
    for first in range(0, side, 64):
        depths = first + tl.arange(0, 64)
        left = tl.load(a + rows[:, None] * side + depths[None, :])
        total = tl.dot(left, tl.load(b + columns[None, :] * side + depths[:, None]), total)
    tl.store(out + rows[:, None] * side + columns[None, :], total)


def product_of(type_name: str, device: str) -> Callable[[], object]:
    """On the processor it is NumPy's, of float32."""
    a, b = torch.randn(2, SIDE, SIDE)
    if device == "cpu":
        return lambda: a.numpy() @ b.numpy()
    operands = [matrix.to(TYPES[type_name]).to(device) for matrix in (a, b)]
    out = torch.empty(SIDE, SIDE, device=device)
    return lambda: product[(SIDE // 128, SIDE // 128)](*operands, out, SIDE, num_warps=8)


def transformer_step(device: str) -> Callable[[], object]:
    layer = torch.nn.TransformerEncoderLayer(128, 4, 512, dropout=0, batch_first=True).to(device)
    optimiser = torch.optim.AdamW(layer.parameters())
    tokens = torch.randn(8, 64, 128).to(device)

    def step() -> None:
        optimiser.zero_grad()
        layer(tokens).square().mean().backward()
        optimiser.step()

    return step


def main(name: str, device: str) -> None:
    torch.manual_seed(0)
    work = transformer_step(device) if name == "transformer" else product_of(name, device)
    for _ in range(2):
        start = time.process_time()
        work()
        if device == "cuda":
            torch.cuda.synchronize()
    print("processor", time.process_time() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
