#pragma once

#include <filesystem>

#include "lang/spirv/tools.hpp"
#include "support/files.hpp"
#include "support/text_reader.hpp"

namespace assay::spirv {

/// The file's SPIR-V, or in any encoding its assembly or GLSL shader. Nothing for another file.
inline std::optional<std::string> read_shader(const std::string& path) {
    constexpr size_t largest_bytes = size_t{64} << 20;
    constexpr size_t telling_bytes = size_t{16} << 10;
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
        return std::nullopt;
    }
    InputFile file(path);
    std::string_view start = file.peek(telling_bytes);
    if (is_spirv(start)) {
        return file.read_rest(largest_bytes);
    }
    const std::string text = at_place([&] { return path; }, [&] { return TextDecoder(start).take(start); });
    const bool is_text = text.find('\0') == std::string::npos;
    return is_text && is_shader(text_of(text)) ? std::optional(read_text_file(path, largest_bytes)) : std::nullopt;
}

}  // namespace assay::spirv
