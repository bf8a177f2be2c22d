#pragma once

#include <string>
#include <vector>

#include "io/npy_header.hpp"
#include "lang/kernel_file.hpp"

namespace assay {

/// What a parameter gets: its own bytes, or the address of a buffer.
struct LaunchArgument {
    std::vector<std::byte> bytes;
    std::optional<NpyHeader> layout;  ///< Of a buffer, which is little-endian and row after row.
    std::optional<ValueType> shown_as;

    /// Of a number whose type only its spelling gave.
    std::optional<ValueType> guessed_type;
};

/// `text` is FILE.npy, a zeroed buffer such as f32[4,256], a number, or one with its type such as f16:1.5.
LaunchArgument read_argument(const std::string& text, const KernelParameter& parameter);

}  // namespace assay
