#include "capture/cupti.hpp"

#include <filesystem>

#include "lang/toolkit.hpp"
#include "support/fail.hpp"
#include "support/platform.hpp"
#include "support/shared_library.hpp"

namespace assay::capture {
namespace {

std::vector<std::string> candidates() {
    if (const char* chosen = std::getenv("ASSAY_CUPTI")) {
        return {chosen};
    }
    // pip keeps it beside the CUDA runtime, or in a package next to that one.
    std::vector<std::string> names;
    std::vector<std::string> folders = {"", cuda::toolkit_folder() + "/lib64/",
                                        cuda::toolkit_folder() + "/extras/CUPTI/lib64/"};
    for (const std::filesystem::path library : loaded_libraries()) {
        if (library.filename().string().starts_with("libcupti.so")) {
            names.push_back(library);
        } else if (library.filename().string().starts_with("libcudart.so")) {
            folders.insert(folders.begin(),
                           {library.parent_path() / "", library.parent_path() / "../../cuda_cupti/lib/"});
        }
    }
    for (const char* file : {"libcupti.so.13", "libcupti.so", "libcupti.so.12"}) {
        for (const std::string& folder : folders) {
            names.push_back(folder + file);
        }
    }
    return names;
}

}  // namespace

Cupti Cupti::load() {
    const SharedLibrary library(candidates(), cupti_advice);
    Cupti cupti;
    if (!library.find(cupti.cuptiSubscribe, "cuptiSubscribe") ||
        !library.find(cupti.cuptiEnableCallback, "cuptiEnableCallback") ||
        !library.find(cupti.cuptiEnableAllDomains, "cuptiEnableAllDomains") ||
        !library.find(cupti.cuptiGetResultString, "cuptiGetResultString")) {
        unsupported("{} (the library that was found is not CUPTI)", cupti_advice);
    }
    return cupti;
}

}  // namespace assay::capture
