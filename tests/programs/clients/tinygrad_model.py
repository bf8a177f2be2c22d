"""tinygrad's CUDA device: random numbers, a product on the tensor cores, training, and its graphs."""

import os

os.environ["DEV"] = "CUDA"

from digest import show
from tinygrad import Tensor, TinyJit, dtypes

Tensor.manual_seed(6)
a, b = (Tensor.randn(64, 64).cast(dtypes.half).realize() for _ in range(2))
show("product", (a @ b).numpy(), a.float().softmax().numpy())
weight = Tensor.randn(64, 10).realize()


@TinyJit
def step(x):
    loss = (x @ weight).tanh().square().mean()
    (gradient,) = loss.gradient(weight)
    Tensor.realize(loss, weight.assign(weight - gradient))
    return loss


for _ in range(4):
    show("step", step(Tensor.randn(16, 64).realize()).numpy(), weight.numpy())
