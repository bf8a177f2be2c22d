#pragma once

#include <regex.h>

#include <string>

namespace assay {

/// A POSIX extended regular expression for kernels' names. Unlike std::regex, it does not overflow the stack on long
/// ones.
class KernelPattern {
public:
    /// Throws an Error for one that is malformed. An empty one matches everything.
    explicit KernelPattern(const std::string& expression);
    KernelPattern(const KernelPattern&) = delete;
    KernelPattern& operator=(const KernelPattern&) = delete;
    ~KernelPattern() { ::regfree(&compiled_); }

    /// Anywhere in the symbol, or in its demangled name.
    [[nodiscard]] bool matches(const std::string& symbol) const;

private:
    regex_t compiled_{};
};

}  // namespace assay
