#include <atomic>
#include <cstdio>
#include <cstring>

#include "cuda/runtime/calls.hpp"
#include "lang/cuda/fatbin.hpp"
#include "lang/cuda/image.hpp"
#include "runtime/launch.hpp"
#include "support/files.hpp"

using namespace assay;
using namespace assay::cudart;

struct CUkern_st {
    explicit CUkern_st(Kernel loaded) : kernel(std::move(loaded)) {}

    Kernel kernel;
    std::atomic<size_t> most_dynamic_shared_bytes =
        usual_shared_bytes - std::min(usual_shared_bytes, kernel.static_shared_bytes());
};

struct CUlib_st {
    explicit CUlib_st(Library loaded) : library(std::move(loaded)) {}

    Library library;
    std::mutex mutex;
    std::map<std::string, cudaKernel_t> kernels;
    std::map<std::string, DeviceMemory> variables;
};

namespace {

struct JitOptions {
    int opt_level = Module::highest_opt_level;
    char* log = nullptr;
    size_t log_bytes = 0;

    JitOptions(const cudaJitOption* options, void** values, unsigned count) {
        for (unsigned index = 0; index < count; ++index) {
            void* const value = (&given(values))[index];
            switch ((&given(options))[index]) {
                case cudaJitErrorLogBuffer: log = static_cast<char*>(value); break;
                case cudaJitErrorLogBufferSizeBytes:
                    log_bytes = static_cast<unsigned>(reinterpret_cast<uintptr_t>(value));
                    break;
                case cudaJitOptimizationLevel:
                    opt_level = static_cast<int>(std::min<unsigned>(reinterpret_cast<uintptr_t>(value), opt_level));
                    break;
                default: unsupported("JIT option {} is not known here", static_cast<int>(options[index]));
            }
        }
    }
};

cudaLibrary_t load_library(std::string code, const JitOptions& options) {
    const Runtime& device = runtime();
    if (cuda::is_fatbin(code)) {
        unsupported("a fatbin cannot be loaded here; give its PTX or its cubin");
    }
    try {
        return Handles<CUlib_st>::all().add(
            std::make_shared<CUlib_st>(device.load(Module(std::move(code), options.opt_level))));
    } catch (const Error& error) {
        const std::string line = error.module_line() == 0 ? "" : fmt::format("line {}: ", error.module_line());
        const std::string message = line + error.what();
        if (options.log != nullptr) {
            std::snprintf(options.log, options.log_bytes, "%s", message.c_str());
        }
        const bool is_bad_ptx = error.kind() == ErrorKind::bad_input && error.status() == Status::unspecified;
        throw Error(error.kind(), message, 0, is_bad_ptx ? Status::invalid_ptx : error.status());
    }
}

std::shared_ptr<CUkern_st> kernel_at(const void* kernel) {
    return Handles<CUkern_st>::all().find(kernel, cudaErrorInvalidDeviceFunction);
}

}  // namespace

// The one library option lets CUDA keep the caller's copy of the code, which is never needed here.
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* jit_options, void** jit_values,
                                unsigned jit_count, cudaLibraryOption* /*options*/, void** /*values*/,
                                unsigned /*count*/) {
    return call([&] {
        cudaLibrary_t& result = given(library);
        result = load_library(std::string(cuda::image_at(&given(static_cast<const char*>(code)))),
                              {jit_options, jit_values, jit_count});
    });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* jit_options,
                                    void** jit_values, unsigned jit_count, cudaLibraryOption* /*options*/,
                                    void** /*values*/, unsigned /*count*/) {
    constexpr size_t largest_file_bytes = size_t{1} << 30;
    return call([&] {
        cudaLibrary_t& result = given(library);
        result =
            load_library(InputFile(&given(path)).read_rest(largest_file_bytes), {jit_options, jit_values, jit_count});
    });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
    return call([&] {
        const std::shared_ptr<CUlib_st> loaded = Handles<CUlib_st>::all().find(library);
        Handles<CUlib_st>::all().remove(library);
        for (const auto& kernel : loaded->kernels) {
            Handles<CUkern_st>::all().remove(kernel.second);
        }
    });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
    return call([&] {
        const std::shared_ptr<CUlib_st> loaded = Handles<CUlib_st>::all().find(library);
        const std::lock_guard lock(loaded->mutex);
        if (!loaded->kernels.contains(&given(name))) {
            const auto found = std::make_shared<CUkern_st>(loaded->library.kernel(name));
            loaded->kernels[name] = Handles<CUkern_st>::all().add(found);
        }
        given(kernel) = loaded->kernels[name];
    });
}

cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
    return call([&] {
        const std::shared_ptr<CUlib_st> loaded = Handles<CUlib_st>::all().find(library);
        const std::lock_guard lock(loaded->mutex);
        if (!loaded->variables.contains(&given(name))) {
            loaded->variables.emplace(name, loaded->library.variable(name));
        }
        if (pointer != nullptr) {
            *pointer = reinterpret_cast<void*>(loaded->variables[name].pointer().address);
        }
        if (bytes != nullptr) {
            *bytes = loaded->variables[name].size();
        }
    });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
    return call([&] {
        const std::shared_ptr<CUkern_st> found = kernel_at(kernel);
        if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
            return;  // It is a hint.
        }
        const size_t most = runtime().properties().most_shared_bytes - found->kernel.static_shared_bytes();
        if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value < 0 ||
            static_cast<size_t>(value) > most) {
            bad_input("attribute {} cannot be {}", static_cast<int>(attribute), value);
        }
        found->most_dynamic_shared_bytes = value;
    });
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute, int value, int device) {
    return call([&] {
        require_device(device);
        return cudaFuncSetAttribute(kernel, attribute, value);
    });
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 group, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    return call([&] {
        const std::shared_ptr<CUkern_st> found = kernel_at(kernel);
        if (shared_bytes > found->most_dynamic_shared_bytes) {
            bad_input(
                "{} bytes of shared memory are more than the kernel may have; raise its "
                "cudaFuncAttributeMaxDynamicSharedMemorySize",
                shared_bytes);
        }
        std::vector<std::byte> packed(found->kernel.argument_bytes());
        for (const Parameter& parameter : found->kernel.parameters()) {
            std::memcpy(packed.data() + parameter.offset, &given(static_cast<const char*>(given(arguments++))),
                        parameter.bytes);
        }
        const LaunchShape shape{
            {grid.x, grid.y, grid.z}, {group.x, group.y, group.z}, static_cast<uint32_t>(shared_bytes)};
        stream_of(stream).launch_packed(found->kernel, shape, std::move(packed));
    });
}
