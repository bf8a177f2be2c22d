#pragma once

#include <fmt/format.h>

#include <string_view>

#include "assay/error.hpp"

namespace assay {

[[noreturn]] void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args arguments);

template <typename... Arguments>
[[noreturn]] void bad_input(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw_formatted(ErrorKind::bad_input, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
[[noreturn]] void fault(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw_formatted(ErrorKind::fault, format, fmt::make_format_args(arguments...));
}

template <typename... Arguments>
[[noreturn]] void unsupported(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw_formatted(ErrorKind::unsupported, format, fmt::make_format_args(arguments...));
}

[[noreturn]] void throw_formatted(Status status, fmt::string_view format, fmt::format_args arguments);

/// The Error's kind follows from the status.
template <typename... Arguments>
[[noreturn]] void fail(Status status, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw_formatted(status, format, fmt::make_format_args(arguments...));
}

/// The system's words for the current errno.
std::string system_reason();

/// Calls `body`, and puts `place()` in front of the message of an Error that it throws.
template <typename Place, typename Body>
auto at_place(const Place& place, const Body& body) {
    try {
        return body();
    } catch (const Error& error) {
        throw Error(error.kind(), fmt::format("{}: {}", place(), error.what()), error.module_line(), error.status());
    }
}

}  // namespace assay
