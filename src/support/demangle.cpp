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

std::string_view without_signature(std::string_view name) {
    size_t end = name.size();
    int depth = 0;
    for (size_t index = name.size(); index-- != 0;) {
        const char letter = name[index];
        depth += letter == ')' || letter == '>' ? 1 : (letter == '(' || letter == '<' ? -1 : 0);
        if (depth == 0 && letter == '(' && end == name.size() && name.ends_with(')')) {
            end = index;
        } else if (depth == 0 && letter == ' ') {
            return name.substr(index + 1, end - index - 1);
        }
    }
    return name.substr(0, end);
}

std::string plain_name(std::string_view name) {
    std::string plain;
    int depth = 0;
    for (const char letter : without_signature(name)) {
        depth += letter == '<' ? 1 : 0;
        plain.append(depth == 0 ? 1 : 0, letter);
        depth -= letter == '>' ? 1 : 0;
    }
    return plain;
}

}  // namespace assay
