"""The program that capture.py watches. It takes "loops" or a number of GB, and prints lines of NAME NUMBER."""

import resource
import sys
import time
from collections.abc import Callable

import torch


def seconds_each(work: Callable[[], object], times: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(times):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / times


def loops() -> None:
    small = torch.zeros(256, device="cuda")
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, 0, batch_first=True, device="cuda", dtype=torch.bfloat16)
    tokens = torch.randn(8, 512, 1024, device="cuda", dtype=torch.bfloat16)
    print("small", min(seconds_each(lambda: small.add_(1), 2000) for _ in range(50)))
    print("layers", min(seconds_each(lambda: layer(tokens), 50) for _ in range(50)))


def one_launch(gigabytes: int) -> None:
    """The launch changes 4 MB of one allocation of random numbers."""
    numbers = torch.empty(gigabytes * 250_000_000, device="cuda").uniform_()
    print("launch", seconds_each(numbers[:1_000_000].neg_, 1))
    print("peak_mib", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


if __name__ == "__main__":
    if sys.argv[1] == "loops":
        loops()
    else:
        one_launch(int(sys.argv[1]))
