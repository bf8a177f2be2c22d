"""Loads PTX through NVIDIA's driver in the way that the argument names, and launches it once:

file library_file link graph namesakes
"""

import ctypes
import sys
import tempfile
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p

PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry fill(.param .u64 out) {
    .reg .b64 a;
    ld.param.u64 a, [out];
    st.global.u32 [a], %d;
}
"""
JIT_INPUT_PTX = 1
driver = ctypes.CDLL("libcuda.so.1")


class KernelNode(ctypes.Structure):
    _fields_ = (("function", c_void_p), ("sizes", c_uint * 7), ("parameters", c_void_p), ("rest", c_void_p * 3))


def call(name, *arguments):
    assert getattr(driver, name)(*arguments) == 0, name


def made_by(name, *arguments):
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def linked(ptx):
    link, cubin = c_void_p(), c_void_p()
    call("cuLinkCreate_v2", 0, None, None, byref(link))
    call("cuLinkAddData_v2", link, JIT_INPUT_PTX, ptx, c_size_t(len(ptx) + 1), b"fill.ptx", 0, None, None)
    call("cuLinkComplete", link, byref(cubin), byref(c_size_t()))
    return cubin


def load(way, ptx):
    with tempfile.NamedTemporaryFile(suffix=".ptx", buffering=0) as file:
        file.write(ptx)
        if way == "file":
            return made_by("cuModuleLoad", file.name.encode())
        if way == "library_file":
            library = made_by("cuLibraryLoadFromFile", file.name.encode(), None, None, 0, None, None, 0)
            return made_by("cuLibraryGetModule", library)
    return made_by("cuModuleLoadData", linked(ptx) if way == "link" else ptx)


def main(way):
    call("cuInit", 0)
    call("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", 0))
    function = made_by("cuModuleGetFunction", load(way, (PTX % 41).encode()), b"fill")
    if way == "namesakes":
        made_by("cuModuleGetFunction", load(way, (PTX % 42).encode()), b"fill")

    out = c_uint64()
    call("cuMemAlloc_v2", byref(out), c_size_t(4))
    parameters = (c_void_p * 1)(ctypes.addressof(out))
    if way == "graph":
        graph = made_by("cuGraphCreate", 0)
        node = KernelNode(function, (1, 1, 1, 1, 1, 1, 0), ctypes.addressof(parameters))
        made_by("cuGraphAddKernelNode_v2", graph, None, c_size_t(0), byref(node))
        call("cuGraphLaunch", made_by("cuGraphInstantiateWithFlags", graph, c_uint64(0)), None)
    else:
        call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)

    word = c_uint()
    call("cuMemcpyDtoH_v2", byref(word), out, c_size_t(4))
    print(word.value)


main(sys.argv[1])
