"""PyTorch's own kernels. Nothing here calls cuBLAS or cuDNN, or adds floats with atomics."""

import torch
import torch.nn.functional as F
from digest import show_tensors as show
from torch.nn.attention import SDPBackend, sdpa_kernel

torch.manual_seed(1)
torch.set_default_device("cuda")
torch.backends.cudnn.enabled = False
FLOATS = (torch.float32, torch.float16, torch.bfloat16, torch.float64)


def random_numbers():
    # The larger ones take several rounds of a grid whose size depends on the number of multiprocessors.
    show("normal", torch.randn(7), torch.randn(1_300_000), torch.randn(300_000, dtype=torch.float64))
    show("uniform", torch.rand(1_200_000, dtype=torch.bfloat16), torch.randint(1 << 40, (999,)), torch.randperm(5000))
    show("dropout", F.dropout(torch.rand(333, 1001), 0.3), torch.bernoulli(torch.rand(1000)))
    show("drawn", torch.multinomial(torch.rand(8, 100), 5), torch.poisson(torch.rand(500) * 20))
    show("gamma", torch.distributions.Gamma(torch.rand(300) * 3 + 0.1, 1.0).sample(), torch.empty(99).exponential_())


def reductions():
    for dtype in FLOATS:
        x = torch.randn(257, 1031).to(dtype)
        show(f"sums of {dtype}", x.sum(), x.sum(0), x.mean(1), x.var(), x.norm(), x.logsumexp(1), x[:40].cumsum(1))
        show(f"norms of {dtype}", x.softmax(1), x.log_softmax(0), F.layer_norm(x, (1031,)), F.rms_norm(x, (1031,)))
    show("extremes", *x.max(0), x.argmin(), x.amax(1), *x.median(1), x.float().histc(20))


def sorting():
    x = torch.randn(50_000)
    show("sort", *x.sort(stable=True), *x.view(50, 1000).sort(dim=1, stable=True), x.topk(70).values)
    whole = (x * 100).long()
    show("unique", *whole.unique(return_counts=True), whole.nonzero(), whole.cumsum(0), whole.abs().bincount())
    show(
        "index", x[whole.abs()], x.masked_select(x > 1), torch.searchsorted(x.sort().values, x[:99]), x.roll(5).flip(0)
    )


def functions():
    x = torch.randn(4000) * 3
    show("plain", x.exp(), x.log(), x.sin(), x.tanh(), x.erf(), x.pow(1.7), x.rsqrt(), F.gelu(x), F.silu(x.half()))
    show("compiled on demand", x.lgamma(), x.erfinv(), torch.special.i0(x), torch.complex(x, x.flip(0)).exp().abs())
    show("narrow", x.to(torch.float8_e4m3fn), x.to(torch.float8_e5m2), x.to(torch.int8))


def training():
    layers = torch.nn.Sequential(
        torch.nn.Conv2d(4, 4, 3, groups=4), torch.nn.BatchNorm2d(4), torch.nn.GELU(), torch.nn.MaxPool2d(2)
    )
    for optimiser in (
        torch.optim.AdamW(layers.parameters(), fused=True),
        torch.optim.SGD(layers.parameters(), 0.1, 0.9),
    ):
        for _ in range(3):
            optimiser.zero_grad()
            loss = F.cross_entropy(layers(torch.randn(8, 4, 12, 12)).flatten(1), torch.randint(100, (8,)))
            loss.backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
            optimiser.step()
        show(type(optimiser).__name__, loss, *layers.parameters())
    table = torch.nn.Embedding(50, 32)
    table(torch.randint(50, (3000,))).square().sum().backward()
    show("embedding", table.weight.grad)


def attention():
    for backend, dtype in (
        (SDPBackend.FLASH_ATTENTION, torch.bfloat16),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float32),
    ):
        q, k, v = (torch.randn(2, 2, 60, 64, dtype=dtype, requires_grad=True) for _ in range(3))
        with sdpa_kernel(backend):
            out = F.scaled_dot_product_attention(q, k, v, dropout_p=0.1, is_causal=True)
        out.backward(torch.randn_like(out))
        show(backend.name, out, q.grad, k.grad, v.grad)


def streams_and_graphs():
    pinned = torch.arange(1000.0, device="cpu").pin_memory()
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        x = pinned.to("cuda", non_blocking=True).sqrt()
    torch.cuda.current_stream().wait_stream(side)
    first, second = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(first):
        y = ((x + torch.randn_like(x)).softmax(0) * 3).cumsum(0)
    with torch.cuda.graph(second, pool=first.pool()):
        z = y.sort().values + 1
    for _ in range(2):
        x.mul_(0.5)
        first.replay()
        second.replay()
        show("graphs", y, z)


properties = torch.cuda.get_device_properties(0)
print(properties.name, properties.multi_processor_count, torch.cuda.get_device_capability(), torch.cuda.device_count())
for part in (random_numbers, reductions, sorting, functions, training, attention, streams_and_graphs):
    part()
