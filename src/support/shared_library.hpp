#pragma once

#include <string>
#include <vector>
#include "assay/error.hpp"

namespace assay {

/// A vendor's library, loaded at run time and never unloaded.
class SharedLibrary {
public:
    /// Takes the first of `names` that loads. If none does, the Error says `absence` and the loader's reason.
    SharedLibrary(const std::vector<std::string>& names, std::string_view absence, Status status = Status::unspecified);

    /// Sets `function`, to null if the library lacks it, and returns whether it has it.
    template <typename Function>
    bool find(Function& function, const char* name) const {
        function = reinterpret_cast<Function>(address_of(name));
        return function != nullptr;
    }

    /// The file that holds an entry point, with links resolved; empty if that is not known.
    [[nodiscard]] std::string file_of(const char* name) const;

private:
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_ = nullptr;
};

}  // namespace assay
