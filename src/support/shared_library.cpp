#include "support/shared_library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "support/fail.hpp"

namespace assay {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names, std::string_view absence, Status status) {
    std::string first_reason;
    for (const std::string& name : names) {
        handle_ = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle_ != nullptr) {
            return;
        }
        const char* reason = ::dlerror();
        first_reason = first_reason.empty() ? reason : first_reason;
    }
    throw Error(ErrorKind::unsupported, fmt::format("{} ({})", absence, first_reason), 0, status);
}

void* SharedLibrary::address_of(const char* name) const {
    return ::dlsym(handle_, name);
}

std::string SharedLibrary::file_of(const char* name) const {
    Dl_info found{};
    std::error_code ignored;
    return ::dladdr(address_of(name), &found) == 0 ? "" : std::filesystem::canonical(found.dli_fname, ignored).string();
}

}  // namespace assay
