#pragma once

#include <string>
#include <string_view>

#include "assay/error.hpp"

namespace assay {

/// Both count from 1.
struct Place {
    int line = 0;
    int column = 0;
};

/// Code, and how to blame a place in it.
struct Source {
    /// How messages call a user's text. A module has no name: its errors carry the line for the caller to translate.
    std::string name;
    std::string text;

    /// Such as "snippet, line 1, column 18".
    [[nodiscard]] std::string describe(Place place) const;

    /// The place and the message, then the line with a mark under the place, then any more lines of the message.
    [[nodiscard]] std::string annotate(Place place, std::string_view message) const;

    [[noreturn]] void fail(Place place, const std::string& message, ErrorKind kind = ErrorKind::bad_input) const;
};

/// A module's text, without the NUL that ends it when it comes from a compiler or a C program.
inline Source module_source(std::string_view code) {
    return {"", std::string(code.substr(0, code.find_last_not_of('\0') + 1))};
}

}  // namespace assay
