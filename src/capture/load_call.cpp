#include "capture/load_call.hpp"

#include "capture/driver_calls.hpp"
#include "lang/cuda/image.hpp"
#include "support/files.hpp"

namespace assay::capture {
namespace {

/// The first two arguments of the calls that make a module or a library, or find something in one.
struct LoadArguments {
    const void* const* handle;
    const void* from;
};

/// Of cuLinkAddData. Those of cuLinkAddFile have a path for the data, and no size.
struct LinkInput {
    const void* link;
    int kind;
    const char* data;
    size_t bytes;
};

struct LinkResult {
    const void* link;
    const void* const* cubin;
};

std::string read_file(const void* path) {
    constexpr size_t largest_bytes = size_t{4} << 30;
    return InputFile(static_cast<const char*>(path)).read_rest(largest_bytes);
}

void note_link_call(Call call, const void* arguments, ModuleStore& modules) {
    const auto& input = *static_cast<const LinkInput*>(arguments);
    if (call == Call::cuLinkDestroy) {
        modules.forget_link(*static_cast<const void* const*>(arguments));
    } else if (call == Call::cuLinkComplete) {
        const auto& result = *static_cast<const LinkResult*>(arguments);
        modules.finish_link(result.link, cuda::image_at(*result.cubin));
    } else if (input.kind == cuda::jit_input_ptx || input.kind == cuda::jit_input_fatbinary) {
        modules.add_link_input(
            input.link, call == Call::cuLinkAddFile_v2 ? read_file(input.data) : std::string(input.data, input.bytes));
    }
}

}  // namespace

void note_load_call(Call call, const void* arguments, std::optional<uint32_t> loaded, ModuleStore& modules) {
    using enum Call;
    const auto given = [arguments] { return *static_cast<const LoadArguments*>(arguments); };
    CUmod_st* owner = nullptr;
    const void* module = nullptr;
    switch (call) {
        case cuLinkAddData_v2:
        case cuLinkAddFile_v2:
        case cuLinkComplete:
        case cuLinkDestroy: return note_link_call(call, arguments, modules);
        case cuModuleLoad:
        case cuLibraryLoadFromFile:
            module = *given().handle;
            modules.add_source(module, read_file(given().from).c_str());
            break;
        case cuModuleLoadData:
        case cuModuleLoadDataEx:
        case cuModuleLoadFatBinary:
        case cuLibraryLoadData:
            module = *given().handle;
            modules.add_source(module, given().from);
            break;
        case cuLibraryGetModule:
            module = *given().handle;
            modules.share_source(module, given().from);
            break;
        case cuModuleGetFunction: module = given().from; break;
        case cuKernelGetFunction:
            if (CUlib_st* library = nullptr;
                DriverCalls::get().cuFuncGetModule(&owner,
                                                   static_cast<CUfunc_st*>(const_cast<void*>(*given().handle))) == 0 &&
                DriverCalls::get().cuKernelGetLibrary(&library,
                                                      static_cast<CUkern_st*>(const_cast<void*>(given().from))) == 0) {
                module = owner;
                modules.share_source(module, library);
            }
            break;
        default: break;
    }
    if (module != nullptr && loaded) {
        modules.associate(module, *loaded);
    }
}

}  // namespace assay::capture
