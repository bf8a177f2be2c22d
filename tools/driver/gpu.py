"""The first GPU, through the driver's own calls."""

import ctypes
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import Any


class Gpu:
    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.kernels: dict[str, c_void_p] = {}
        self.call("cuInit", 0)
        self.call("cuCtxSetCurrent", self.handle("cuDevicePrimaryCtxRetain", 0))

    def status(self, name: str, *arguments: Any) -> int:
        return int(getattr(self.driver, name)(*arguments))

    def call(self, name: str, *arguments: Any) -> None:
        if status := self.status(name, *arguments):
            raise RuntimeError(f"{name} gave error {status}")

    def handle(self, name: str, *arguments: Any) -> c_void_p:
        made = c_void_p()
        self.call(name, byref(made), *arguments)
        return made

    def describe(self) -> dict[str, Any]:
        name, version = ctypes.create_string_buffer(256), c_int()
        self.call("cuDeviceGetName", name, len(name), 0)
        self.call("cuDriverGetVersion", byref(version))
        return {"device": name.value.decode(), "cuda": version.value}

    def allocate(self, size: int) -> int:
        return self.handle("cuMemAlloc_v2", c_size_t(size)).value or 0

    def write(self, address: int, data: bytes) -> None:
        self.call("cuMemcpyHtoD_v2", c_uint64(address), data, c_size_t(len(data)))

    def read(self, address: int, size: int) -> bytes:
        data = ctypes.create_string_buffer(size)
        self.call("cuMemcpyDtoH_v2", data, c_uint64(address), c_size_t(size))
        return data.raw

    def run(self, ptx: str, threads: int, *arguments: bytes) -> int:
        """Runs one group of the kernel named k, and returns the driver's status."""
        if ptx not in self.kernels:
            self.kernels[ptx] = self.handle("cuModuleGetFunction", self.handle("cuModuleLoadData", ptx.encode()), b"k")
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        self.call("cuLaunchKernel", self.kernels[ptx], 1, 1, 1, threads, 1, 1, 0, None, pointers, None)
        return self.status("cuCtxSynchronize")
