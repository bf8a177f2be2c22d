// A libcuda.so.1 that runs kernels on the model. It shows that the cuda back end calls the driver sensibly, and
// nothing about any GPU. Like the real one it keeps no time, and after a fault it fails for good.

#include <cstring>
#include <map>

#include "backend/cuda/driver.hpp"
#include "backend/model/model_runtime.hpp"
#include "isa/ptx/syntax.hpp"
#include "support/bits.hpp"

using namespace assay;
using cuda::Pointer;
using cuda::Result;

struct CUfunc_st {
    std::shared_ptr<LoadedModule> module;
    ptx::Function syntax;
};

struct CUmod_st {
    std::map<std::string, CUfunc_st> functions;
};

struct CUlinkState_st {
    char* log = nullptr;
    size_t log_bytes = 0;
    std::string code;
};

namespace {

Runtime& runtime() {
    static const std::unique_ptr<Runtime> shared = model::open_runtime("");
    return *shared;
}

Result sticky_error = 0;
std::map<void*, Pointer> registered;

template <typename Value>
Result give(Value* to, Value value) {
    *to = value;
    return 0;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Result cuInit(unsigned) {
    return 0;
}
Result cuDriverGetVersion(int* version) {
    return give(version, 12080);
}
Result cuGetErrorString(Result, const char** text) {
    return give(text, "from the stand-in");
}
Result cuDeviceGetCount(int* count) {
    return give(count, 1);
}
Result cuDeviceGet(int* device, int) {
    return give(device, 0);
}
Result cuDevicePrimaryCtxRetain(CUctx_st**, int) {
    return 0;
}
Result cuDevicePrimaryCtxRelease_v2(int) {
    return 0;
}
Result cuCtxSetCurrent(CUctx_st*) {
    return 0;
}
Result cuFuncSetAttribute(CUfunc_st*, int, int) {
    return 0;
}
Result cuStreamCreate(CUstream_st**, unsigned) {
    return 0;
}
Result cuStreamDestroy_v2(CUstream_st*) {
    return 0;
}
Result cuStreamSynchronize(CUstream_st*) {
    return sticky_error;
}

Result cuDeviceGetName(char* name, int size, int) {
    std::snprintf(name, size, "stand-in");
    return 0;
}

Result cuDeviceGetAttribute(int* value, int which, int) {
    return give(value, which == cuda::device_attribute_compute_capability_major ? 9 : 0);
}

Result cuLinkCreate_v2(unsigned count, int* options, void** values, CUlinkState_st** state) {
    *state = new CUlinkState_st;
    for (unsigned index = 0; index < count; ++index) {
        if (options[index] == cuda::jit_error_log_buffer) {
            (*state)->log = static_cast<char*>(values[index]);
        } else if (options[index] == cuda::jit_error_log_buffer_size_bytes) {
            (*state)->log_bytes = reinterpret_cast<size_t>(values[index]);
        }
    }
    return 0;
}

Result cuLinkAddData_v2(CUlinkState_st* state, int, void* code, size_t, const char*, unsigned, int*, void**) {
    try {
        state->code = static_cast<const char*>(code);
        runtime().load(Module(state->code));
        return 0;
    } catch (const Error& error) {
        std::snprintf(state->log, state->log_bytes, "ptxas application ptx input, line %d; error   : %s\n",
                      error.module_line(), error.what());
        return cuda::invalid_ptx;
    }
}

Result cuLinkComplete(CUlinkState_st* state, void** cubin, size_t* size) {
    *cubin = state->code.data();
    return give(size, state->code.size() + 1);
}

Result cuLinkDestroy(CUlinkState_st* state) {
    delete state;
    return 0;
}

Result cuModuleLoadData(CUmod_st** module, const void* cubin) {
    const ptx::Source source{"", static_cast<const char*>(cubin)};
    const std::shared_ptr<LoadedModule> loaded = runtime().load(Module(source.text));
    *module = new CUmod_st;
    for (const ptx::Function& function : ptx::parse_module(source).functions) {
        (*module)->functions[function.name] = {loaded, function};
    }
    return sticky_error;
}

Result cuModuleUnload(CUmod_st* module) {
    delete module;
    return 0;
}

Result cuModuleGetFunction(CUfunc_st** function, CUmod_st* module, const char* name) {
    return module->functions.contains(name) ? give(function, &module->functions.at(name)) : cuda::not_found;
}

Result cuFuncGetParamInfo(CUfunc_st* function, size_t index, size_t* offset, size_t* size) {
    const std::vector<ptx::Variable>& parameters = function->syntax.parameters;
    *offset = *size = 0;
    for (size_t next = 0; next <= index && next < parameters.size(); ++next) {
        *offset = round_up(*offset + *size, parameters[next].alignment);
        *size = parameters[next].bytes();
    }
    return index < parameters.size() ? 0 : cuda::invalid_value;
}

Result cuMemAlloc_v2(Pointer* address, size_t bytes) {
    return give<Pointer>(address, runtime().allocate(bytes));
}

Result cuMemFree_v2(Pointer address) {
    runtime().free(address);
    return 0;
}

Result cuMemHostRegister_v2(void* host, size_t bytes, unsigned) {
    return give<Pointer>(&registered[host], runtime().map({static_cast<std::byte*>(host), bytes}, true));
}

Result cuMemHostUnregister(void* host) {
    runtime().unmap({}, registered.extract(host).mapped());
    return 0;
}

Result cuMemHostGetDevicePointer_v2(Pointer* address, void* host, unsigned) {
    return give(address, registered.at(host));
}

Result cuMemcpyHtoDAsync_v2(Pointer to, const void* from, size_t bytes, CUstream_st*) {
    runtime().copy_to_device(to, {static_cast<const std::byte*>(from), bytes});
    return sticky_error;
}

Result cuMemcpyDtoHAsync_v2(void* to, Pointer from, size_t bytes, CUstream_st*) {
    runtime().copy_to_host({static_cast<std::byte*>(to), bytes}, from);
    return sticky_error;
}

Result cuLaunchKernel(CUfunc_st* function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                      unsigned shared_bytes, CUstream_st*, void**, void** extra) {
    std::span<const std::byte> arguments;
    if (extra != nullptr) {
        arguments = {static_cast<const std::byte*>(extra[1]), *static_cast<size_t*>(extra[3])};
    }
    const Result earlier = sticky_error;
    try {
        runtime().launch({*function->module,
                          function->syntax.name,
                          {gx, gy, gz},
                          {bx, by, bz},
                          shared_bytes,
                          arguments,
                          Seconds(600)});
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::fault) {
            return cuda::invalid_value;
        }
        sticky_error = cuda::illegal_address;
    }
    return earlier;
}
}
#pragma GCC visibility pop
