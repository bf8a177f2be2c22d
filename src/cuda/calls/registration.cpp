// The hooks that nvcc's code calls as a program starts and ends.

#include <memory>

#include "cuda/calls/export.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/registry.hpp"

namespace assay::libcuda {
namespace {

Module* register_code(const void* wrapper) {
    return Handles<Module>::add(std::make_shared<Module>(wrapper));
}

void register_name(Module* module, const void* stand_in, const char* /*unused*/, const char* name) {
    register_symbol(*module, stand_in, name);
}

void register_managed(Module* module, void** pointer, const char* /*unused*/, const char* name) {
    register_managed_variable(*module, pointer, name);
}

/// Called before the host's first use of a managed variable. It gives whether that worked.
char prepare_managed_variables(Module* module) {
    const auto prepare = [](void* own) {
        context();
        point_to_managed_variables(*static_cast<Module*>(own));
        return Code::success;
    };
    return run_call({"__cudaInitModule", Library::runtime}, prepare, module) == 0 ? 1 : 0;
}

// The module itself stays: releasing it would wait for the device, which in a forked child never answers.
void unregister_code(Module* module) {
    unregister(*module);
}

}  // namespace

ASSAY_AS_IT_IS(__cudaRegisterFatBinary, register_code);
ASSAY_AS_IT_IS(__cudaRegisterFatBinaryEnd, [](Module*) {});
ASSAY_AS_IT_IS(__cudaUnregisterFatBinary, unregister_code);
ASSAY_AS_IT_IS(__cudaRegisterFunction, register_name);
ASSAY_AS_IT_IS(__cudaRegisterVar, register_name);
ASSAY_AS_IT_IS(__cudaRegisterManagedVar, register_managed);
ASSAY_AS_IT_IS(__cudaInitModule, prepare_managed_variables);
ASSAY_RUNTIME(cudaGetSymbolAddress,
              [](uint64_t* address, const void* symbol) { given(address) = registered_variable(symbol).address; });
ASSAY_RUNTIME(cudaGetSymbolSize,
              [](size_t* bytes, const void* symbol) { given(bytes) = registered_variable(symbol).bytes; });

}  // namespace assay::libcuda
