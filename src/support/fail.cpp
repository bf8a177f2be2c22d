#include "support/fail.hpp"

#include <cerrno>
#include <system_error>

namespace assay {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args arguments) {
    throw Error(kind, fmt::vformat(format, arguments));
}

std::string system_reason() {
    return std::generic_category().message(errno);
}

}  // namespace assay
