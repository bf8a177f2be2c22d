#pragma once

#include <stdexcept>
#include <string>

namespace assay {

/// Why a request got no answer. The values are the command line's exit codes.
enum class ErrorKind {
    bad_input = 2,
    fault = 3,        ///< The kernel faulted or timed out.
    unsupported = 4,  ///< A device, tool or instruction is missing here.
    interrupted = 130,
};

/// The one exception type that assay throws.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message, int module_line = 0)
        : std::runtime_error(message), kind_(kind), module_line_(module_line) {}

    [[nodiscard]] ErrorKind kind() const { return kind_; }

    /// The line of the module that a device blames, from 1, or 0. A probe turns it into a place in the snippet.
    [[nodiscard]] int module_line() const { return module_line_; }

private:
    ErrorKind kind_;
    int module_line_;
};

}  // namespace assay
