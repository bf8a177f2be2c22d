"""torch.compile, with no choice left to a timing."""

import torch
import torch.nn.functional as F
from digest import show_tensors as show

torch.manual_seed(2)
torch._inductor.config.deterministic = True
torch._inductor.config.compile_threads = 1


def block(x, weight):
    return (F.layer_norm(F.gelu(x * weight), x.shape[1:]).softmax(1) + torch.rand_like(x)).sum(1)


x = torch.randn(64, 300, device="cuda", requires_grad=True)
weight = torch.randn(300, device="cuda", requires_grad=True)
out = torch.compile(block)(x, weight)
out.square().sum().backward()
show("forward and backward", out, x.grad, weight.grad)

in_graphs = torch.compile(lambda x: (x.sin() * 2).softmax(1) + 1, mode="reduce-overhead")
for _ in range(4):
    show("in graphs", in_graphs(torch.randn(16, 100, device="cuda")))
