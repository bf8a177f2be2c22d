#include "support/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace assay {

std::string demangle(const std::string& symbol) {
    // Without the prefix, a name such as "f" would be read as a type.
    const std::unique_ptr<char, void (*)(void*)> name(
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    return name ? name.get() : symbol;
}

}  // namespace assay
