#pragma once

#include <cstdint>
#include <string>

namespace assay {

/// What an output holds. A slip such as a forgotten name before a glob makes an output of a file of another kind.
enum class FileKind : uint8_t {
    own,     ///< A file whose name assay chose, and so is held to nothing.
    report,  ///< A table, CSV, JSON or other plain text.
    array,
    drawing,
    cases_in_c,
    diff_part,
    receipt,
    baseline,
    recording,

    // No option writes these.
    capture,
    code,
    binary,
};

inline constexpr std::string_view cases_in_c_start = "// Inputs and results, as bits, of ";

/// Throws an Error if the name promises another format, or, without `force`, if a file of another kind is there.
void require_place_for(FileKind kind, const std::string& path, bool force);

}  // namespace assay
