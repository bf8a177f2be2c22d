#pragma once

#include <filesystem>

#include "isa/spirv/tools.hpp"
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
    std::string start(file.peek(telling_bytes));
    if (is_spirv(start)) {
        return file.read_rest(largest_bytes);
    }
    const bool is_other_binary = start.starts_with('\177') || start.find(std::string(4, '\0')) != std::string::npos;
    std::erase_if(start, [](char letter) { return letter <= 0; });  // What is left of a byte-order mark or UTF-16.
    return !is_other_binary && is_shader(start) ? std::optional(read_text_file(path, largest_bytes)) : std::nullopt;
}

}  // namespace assay::spirv
