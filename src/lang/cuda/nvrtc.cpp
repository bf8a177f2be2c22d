#include "lang/cuda/nvrtc.hpp"

#include <filesystem>

#include "lang/toolkit.hpp"
#include "support/fail.hpp"
#include "support/shared_library.hpp"

namespace assay::cuda {
namespace {

Nvrtc load_nvrtc() {
    std::vector<std::string> names;
    for (const std::string& folder : package_folders()) {
        names.push_back(folder + "/lib/libnvrtc.so.13");
    }
    for (const char* file : {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}) {
        names.insert(names.end(), {file, toolkit_folder() + "/lib64/" + file, toolkit_folder() + "/lib/" + file});
    }
    const SharedLibrary library(
        names, "CUDA C++ needs NVRTC; install assay with pip or ./dev, or set CUDA_HOME to CUDA's toolkit");
    Nvrtc nvrtc;
#define ASSAY_REQUIRE(name, ...)                                                  \
    if (!library.find(nvrtc.name, #name)) {                                       \
        unsupported("NVRTC lacks {}; install that of CUDA 11.2 or later", #name); \
    }
    ASSAY_NVRTC_ENTRY_POINTS(ASSAY_REQUIRE)

    int major = 0;
    int minor = 0;
    nvrtc.nvrtcVersion(&major, &minor);
    const std::string file = library.file_of("nvrtcVersion");
    std::error_code ignored;
    nvrtc.identity = fmt::format("{}.{} {} {}", major, minor, file, std::filesystem::file_size(file, ignored));
    for (const std::filesystem::path& root :
         {std::filesystem::path(file).parent_path().parent_path(), std::filesystem::path(toolkit_folder())}) {
        nvrtc.include_folders.insert(nvrtc.include_folders.end(), {root / "include", root / "include/cccl"});
    }
    return nvrtc;
}

}  // namespace

const Nvrtc& Nvrtc::get() {
    static const Nvrtc nvrtc = load_nvrtc();
    return nvrtc;
}

}  // namespace assay::cuda
