#pragma once

#include "assay/probe.hpp"

namespace assay {

struct HostSource {
    std::string path;  ///< C if it ends in .c, a shared library if it is one, else C++.
    std::string function;
    std::vector<std::string> flags;  ///< For the compiler, after ours.
    std::string prototype;           ///< A C declaration, which a library needs.

    /// Of FILE:FUNCTION.
    static HostSource parse(const std::string& text);
};

/// A user's function with a snippet's operands, loaded into this process. docs/accuracy.md gives its forms.
class HostFunction {
public:
    HostFunction(const HostSource& source, const Snippet& snippet);

    /// Calls it for each row. A supervisor finds the inputs of the call in the notes. Threads may share it.
    void run(const Rows& inputs, Rows& outputs) const;

    /// As if it were a device. The code's hash is that of the user's file. The snippet's is of that and all others that
    /// went into it, with the function's name, its flags and its prototype.
    [[nodiscard]] Receipt receipt() const {
        return {.device = info_, .snippet_sha256 = call_sha256_, .module_sha256 = sha256_};
    }

private:
    void (*loop_)(const void* const* inputs, void* const* outputs, size_t rows, volatile uint64_t* notes) = nullptr;
    DeviceInfo info_;
    std::string sha256_;
    std::string call_sha256_;
};

}  // namespace assay
