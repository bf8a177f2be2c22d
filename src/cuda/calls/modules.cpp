#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/calls/export.hpp"
#include "cuda/state/emulation.hpp"
#include "cuda/state/function.hpp"
#include "cuda/state/handles.hpp"
#include "lang/cuda/image.hpp"
#include "support/files.hpp"

namespace assay::libcuda {
namespace {

std::string read_code(const char* path) {
    constexpr size_t largest_file_bytes = size_t{1} << 30;
    if (::access(&given(path), R_OK) != 0) {
        refuse(Code::file_not_found, "cannot read {}: {}", path, system_reason());
    }
    return InputFile(path).read_rest(largest_file_bytes);
}

/// A library has no context.
void load_image(Module** module, std::string_view image, const JitOptions& options, Context* owner) {
    Module*& result = given(module);
    result = Handles<Module>::add(std::make_shared<Module>(image, options, owner));
}

void load_module(Module** module, const char* image, unsigned count, const int* options, void** values) {
    Context& owner = context();
    load_image(module, cuda::image_at(&given(image)), {count, options, values}, &owner);
}

void load_module_file(Module** module, const char* path) {
    Context& owner = context();
    load_image(module, read_code(path), {}, &owner);
}

void load_library_image(Module** library, std::string_view image, const JitOptions& options) {
    device();
    throw_any_fault();
    load_image(library, image, options, nullptr);
}

// A library's own options only let CUDA keep the caller's copy of the code, which is never needed here.
void load_library(Module** library, const char* image, const int* options, void** values, unsigned count) {
    load_library_image(library, cuda::image_at(&given(image)), {count, options, values});
}

void load_library_file(Module** library, const char* path, const int* options, void** values, unsigned count) {
    load_library_image(library, read_code(path), {count, options, values});
}

std::shared_ptr<Module> module_at(const Module* handle) {
    device();
    throw_any_fault();
    return Handles<Module>::find(handle);
}

void unload(const Module* handle) {
    module_at(handle)->retire();
    Handles<Module>::remove(handle);
}

void get_function(Function** function, const Module* module, const char* name) {
    given(function) = module_at(module)->function(&given(name)).get();
}

void get_variable(uint64_t* address, size_t* bytes, const Module* module, const char* name) {
    const DeviceSpan place = module_at(module)->loaded()->variable(&given(name));
    offer(address, place.address);
    offer(bytes, place.bytes);
}

std::vector<std::string> kernel_names_in(const Module* module) {
    require_emulation("the list of a module's kernels");
    const std::shared_ptr<LoadedCode> code = module_at(module)->loaded();
    std::vector<std::string> names;
    for (const sass::Cubin::Kernel& kernel : code->cubin()->kernels()) {
        names.push_back(kernel.signature.name);
    }
    return names;
}

void list_functions(Function** functions, unsigned room, const Module* module) {
    const std::vector<std::string> names = kernel_names_in(module);
    for (size_t index = 0; index < std::min<size_t>(room, names.size()); ++index) {
        get_function(&given(functions, room)[index], module, names[index].c_str());
    }
}

void get_loading_mode(int* mode) {
    constexpr int lazy = 2;
    device();
    given(mode) = lazy;
}

/// CUlinkState
struct Link {
    JitOptions options;
    std::vector<std::string> objects;
    std::string cubin;
};

void create_link(unsigned count, const int* options, void** values, Link** link) {
    context();
    given(link) = Handles<Link>::add(std::make_shared<Link>(Link{{count, options, values}}));
}

void add_to_link(const Link* handle, int kind, std::string_view input, const JitOptions& own) {
    constexpr int last_kind_of_code = 2;  // Cubins, PTX and fatbins.
    if (kind < 0 || kind > last_kind_of_code) {
        unsupported("assay links cubins, PTX and fatbins, and not kind {} of CUjitInputType", kind);
    }
    const std::shared_ptr<Link> link = Handles<Link>::find(handle);
    link->objects.push_back(link->options.with(own).object_of(input));
}

void link_data(const Link* link, int kind, const char* data, size_t bytes, const char* /*name*/, unsigned count,
               const int* options, void** values) {
    add_to_link(link, kind, {&given(data), bytes}, {count, options, values});
}

void link_file(const Link* link, int kind, const char* path, unsigned count, const int* options, void** values) {
    add_to_link(link, kind, read_code(path), {count, options, values});
}

void complete_link(const Link* handle, const void** cubin, size_t* bytes) {
    const std::shared_ptr<Link> link = Handles<Link>::find(handle);
    link->cubin = link->options.link(link->objects);
    given(cubin) = link->cubin.data();
    offer(bytes, link->cubin.size());
}

}  // namespace

ASSAY_DRIVER(cuModuleLoad, load_module_file);
ASSAY_DRIVER(cuModuleLoadData,
             [](Module** module, const char* image) { load_module(module, image, 0, nullptr, nullptr); });
ASSAY_DRIVER(cuModuleLoadFatBinary, body_of_cuModuleLoadData);
ASSAY_DRIVER(cuModuleLoadDataEx, load_module);
ASSAY_DRIVER(cuModuleUnload, unload);
ASSAY_DRIVER(cuModuleGetFunction, get_function);
ASSAY_DRIVER(cuModuleGetGlobal_v2, get_variable);
ASSAY_DRIVER(cuModuleGetFunctionCount,
             [](unsigned* count, const Module* module) { given(count) = kernel_names_in(module).size(); });
ASSAY_DRIVER(cuModuleEnumerateFunctions, list_functions);
ASSAY_DRIVER(cuModuleGetLoadingMode, get_loading_mode);
ASSAY_BOTH(cuLibraryLoadData, cudaLibraryLoadData, load_library);
ASSAY_BOTH(cuLibraryLoadFromFile, cudaLibraryLoadFromFile, load_library_file);
ASSAY_BOTH(cuLibraryUnload, cudaLibraryUnload, unload);
ASSAY_BOTH(cuLibraryGetKernel, cudaLibraryGetKernel, get_function);
ASSAY_BOTH(cuLibraryGetGlobal, cudaLibraryGetGlobal, get_variable);
ASSAY_BOTH(cuLibraryGetManaged, cudaLibraryGetManaged, get_variable);
ASSAY_BOTH(cuLibraryGetKernelCount, cudaLibraryGetKernelCount, body_of_cuModuleGetFunctionCount);
ASSAY_BOTH(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels, list_functions);
ASSAY_DRIVER(cuLibraryGetModule,
             [](Module** module, const Module* library) { given(module) = module_at(library).get(); });
ASSAY_DRIVER(cuLinkCreate, create_link);
ASSAY_DRIVER(cuLinkCreate_v2, create_link);
ASSAY_DRIVER(cuLinkAddData, link_data);
ASSAY_DRIVER(cuLinkAddData_v2, link_data);
ASSAY_DRIVER(cuLinkAddFile, link_file);
ASSAY_DRIVER(cuLinkAddFile_v2, link_file);
ASSAY_DRIVER(cuLinkComplete, complete_link);
ASSAY_DRIVER(cuLinkDestroy, [](const Link* link) { Handles<Link>::remove(link); });

}  // namespace assay::libcuda
