#include "support/fail.hpp"

#include <cerrno>
#include <system_error>

namespace assay {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args arguments) {
    throw Error(kind, fmt::vformat(format, arguments));
}

void throw_formatted(Status status, fmt::string_view format, fmt::format_args arguments) {
    const auto kind = [status] {
        switch (status) {
            case Status::out_of_memory:
            case Status::no_device:
            case Status::no_code_for_device: return ErrorKind::unsupported;
            case Status::illegal_address:
            case Status::timeout:
            case Status::assertion_failed:
            case Status::cooperative_grid_too_large:
            case Status::illegal_instruction:
            case Status::misaligned_address:
            case Status::launch_failure: return ErrorKind::fault;
            default: return ErrorKind::bad_input;
        }
    };
    throw Error(kind(), fmt::vformat(format, arguments), 0, status);
}

std::string system_reason() {
    return std::generic_category().message(errno);
}

}  // namespace assay
