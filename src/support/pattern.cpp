#include "support/pattern.hpp"

#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

KernelPattern::KernelPattern(const std::string& expression) {
    if (expression.find("\\d") != std::string::npos) {
        bad_input("the pattern {} has \\d, which POSIX lacks; write [0-9]", in_quotes(expression));
    }
    if (const int failure = ::regcomp(&compiled_, expression.c_str(), REG_EXTENDED | REG_NOSUB); failure != 0) {
        char reason[128];
        ::regerror(failure, &compiled_, reason, sizeof reason);
        bad_input("the pattern {} is no POSIX extended regular expression: {}", in_quotes(expression), reason);
    }
}

bool KernelPattern::matches(const std::string& symbol) const {
    const auto is_in = [this](const std::string& name) {
        return ::regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
    };
    return is_in(symbol) || is_in(demangle(symbol));
}

}  // namespace assay
