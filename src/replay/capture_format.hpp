#pragma once

// docs/formats.md describes the files of a capture.

#include "replay/fixture.hpp"

namespace assay::replay {

namespace capture_file {
inline constexpr const char* record = "capture.json";  ///< Written once the inputs are whole.
inline constexpr const char* result = "result.json";   ///< Written once the outputs are.
inline constexpr const char* chunks = "chunks.bin";
inline constexpr const char* before = "before.index";
inline constexpr const char* after = "after.index";
inline constexpr const char* cubin = "module.cubin";
inline constexpr const char* ptx = "module.ptx";
inline constexpr const char* all[] = {result, record, chunks, before, after, cubin, ptx};
}  // namespace capture_file

inline constexpr std::string_view capture_format_name = "assay-capture";
inline constexpr int capture_format_version = 1;

Fixture read_capture(const std::string& folder);

}  // namespace assay::replay
