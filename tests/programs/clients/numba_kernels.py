"""Numba-CUDA: kernels, shared memory, atomics, reductions and random numbers."""

import math
import warnings

import numpy as np
from digest import show
from numba import cuda, float32
from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_normal_float32

warnings.simplefilter("ignore")  # Of small grids.


@cuda.jit
def transform(x, states, out):
    place = cuda.grid(1)
    if place < x.size:
        out[place] = math.sin(x[place]) * math.exp(x[place]) + xoroshiro128p_normal_float32(states, place)


@cuda.jit
def turn_and_keep_largest(x, largest):
    near = cuda.shared.array(128, float32)
    near[cuda.threadIdx.x] = x[cuda.grid(1)]
    cuda.syncthreads()
    x[cuda.grid(1)] = near[127 - cuda.threadIdx.x]
    cuda.atomic.max(largest, cuda.blockIdx.x, near[cuda.threadIdx.x])


values = np.random.RandomState(5).randn(1024).astype(np.float32)
stream = cuda.stream()
x, out = cuda.to_device(values, stream), cuda.device_array_like(values)
transform[8, 128, stream](x, create_xoroshiro128p_states(1024, 1), out)
show("transform", out.copy_to_host(stream=stream))
stream.synchronize()
show("reduce", cuda.reduce(lambda a, b: a + b)(out))
cuda.jit(fastmath=True)(transform.py_func)[8, 128](x, create_xoroshiro128p_states(1024, 1), out)
show("fast", out.copy_to_host())
pinned = cuda.mapped_array(1024, np.float32)
pinned[:] = values
turn_and_keep_largest[8, 128](x, pinned)
cuda.synchronize()
show("mapped", x.copy_to_host(), pinned)
