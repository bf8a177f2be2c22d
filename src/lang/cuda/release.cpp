#include "lang/cuda/release.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace assay::cuda {

std::optional<int> release_of(std::string_view compiler) {
    compiler.remove_prefix(std::min(compiler.find_first_of("0123456789"), compiler.size()));
    uint8_t major = 0;
    uint8_t minor = 0;
    const char* const point = std::from_chars(compiler.begin(), compiler.end(), major).ptr;
    if (point == compiler.end() || *point != '.' ||
        std::from_chars(point + 1, compiler.end(), minor).ec != std::errc()) {
        return std::nullopt;
    }
    return major * 1000 + minor * 10;
}

std::string newest_ptx_version(int release) {
    const int major = release / 1000;
    const int minor = release % 1000 / 10;
    // CUDA 12.6 brought no new PTX, so the later 12.x are one behind.
    return fmt::format("{}.{}", major - 4, major == 12 && minor >= 6 ? minor - 1 : minor);
}

}  // namespace assay::cuda
