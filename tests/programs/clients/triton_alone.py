"""Triton's kernels and its autotuner. It brings the little that Triton would take from PyTorch, which CI lacks."""

import ctypes

import numpy as np
import triton
import triton.language as tl
from digest import show
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    assert getattr(cuda, name)(*arguments) == 0, name


def made(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


class Driver(CudaDriver):
    def __init__(self):
        self.utils, self.launcher_cls = CudaUtils(), CudaLauncher
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0
        self.get_device_capability = lambda device: (9, 0)


class Array:
    def __init__(self, values):
        self.values, self.dtype = values, values.dtype
        self.memory = made("cuMemAlloc_v2", ctypes.c_size_t(values.nbytes))
        call("cuMemcpyHtoD_v2", self.memory, values.ctypes, ctypes.c_size_t(values.nbytes))

    def data_ptr(self):
        return self.memory.value

    def tobytes(self):
        call("cuMemcpyDtoH_v2", self.values.ctypes, self.memory, ctypes.c_size_t(self.values.nbytes))
        return self.values.tobytes()


def time_by_events(launch, quantiles):
    start, end, time = made("cuEventCreate", 0), made("cuEventCreate", 0), ctypes.c_float()
    call("cuEventRecord", start, None)
    launch()
    call("cuEventRecord", end, None)
    call("cuEventSynchronize", end)
    call("cuEventElapsedTime", ctypes.byref(time), start, end)
    assert time.value > 0
    return [time.value] * len(quantiles)


call("cuInit", 0)
call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
triton.runtime.driver.set_active(Driver())


# Either choice gives the same bytes.
@triton.autotune([triton.Config({"SIZE": size}) for size in (128, 1024)], key=["count"], do_bench=time_by_events)
@triton.jit
def add_noise(x, out, count, SIZE: tl.constexpr):
    places = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(out + places, tl.sigmoid(tl.load(x + places, places < count)) + tl.rand(7, places), places < count)


@triton.jit
def softmax_of_product(a, b, out, depth, SIDE: tl.constexpr, STEP: tl.constexpr):
    side, step = tl.arange(0, SIDE), tl.arange(0, STEP)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for first in range(0, depth, STEP):
        rows = side[:, None] * depth + first + step[None, :]
        total = tl.dot(tl.load(a + rows), tl.load(b + rows).T, total)
    powers = tl.exp(total - tl.max(total, 1)[:, None])
    tl.store(out + side[:, None] * SIDE + side[None, :], powers / tl.sum(powers, 1)[:, None])


random = np.random.RandomState(4)
x, out = (Array(random.randn(5000).astype(np.float32)) for _ in range(2))
add_noise[lambda chosen: (triton.cdiv(5000, chosen["SIZE"]),)](x, out, 5000)
show("tuned", out)
a, b = (Array((random.randn(64, 256) / 3).astype(np.float16)) for _ in range(2))
softmax_of_product[(1,)](a, b, out, 256, 64, 32)
show("product", out)
