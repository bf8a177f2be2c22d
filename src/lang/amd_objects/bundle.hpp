#pragma once

// Clang's offload bundles, in which HIP keeps a code object for each target.

#include <string>
#include <string_view>
#include <vector>

namespace assay::amdgpu {

/// Compressed or not.
bool is_bundle(std::string_view bytes);

/// The size of the bundle at the start of `bytes`.
size_t bundle_bytes(std::string_view bytes);

class Bundle {
public:
    struct Entry {
        std::string_view id;  ///< Such as "hipv4-amdgcn-amd-amdhsa--gfx90a".
        std::string_view bytes;
    };

    /// It may point into the caller's bytes. Throws an Error for headers that leave them.
    explicit Bundle(std::string_view bytes);
    Bundle(const Bundle&) = delete;
    Bundle& operator=(const Bundle&) = delete;

    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

private:
    std::string unpacked_;
    std::vector<Entry> entries_;
};

}  // namespace assay::amdgpu
