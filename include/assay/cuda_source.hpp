#pragma once

// Kernels from CUDA C++, through NVRTC. It is loaded at run time, from the library path or $CUDA_HOME.

#include <map>
#include <string>
#include <vector>

#include "assay/runtime.hpp"

namespace assay {

struct CudaOptions {
    /// NVRTC's. Unless one says --fmad, contraction is off, so that every device gives the same bits.
    std::vector<std::string> flags;

    /// How messages call the text.
    std::string name = "source.cu";
};

struct CompiledCuda {
    Module module;
    std::map<std::string, std::string> symbols;  ///< The module's name for each kernel that was asked for.
};

/// `kernels` are written as in C++, such as "scale<float>". The result is cached, in memory and on disk, unless the
/// source can include the user's own files.
CompiledCuda compile_cuda(const std::string& source, const std::vector<std::string>& kernels, const DeviceInfo& device,
                          const CudaOptions& options = {});

Kernel cuda_kernel(const Runtime& runtime, const std::string& source, const std::string& kernel,
                   const CudaOptions& options = {});

}  // namespace assay
