#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay::cuda {

/// One module in NVIDIA's container of PTX and cubins. It points into the caller's bytes.
struct FatbinEntry {
    enum class Kind : uint16_t { ptx = 1, cubin = 2 };
    enum class Packing { none, lz4, zstd };

    Kind kind = Kind::ptx;
    unsigned architecture = 0;  ///< 90 for sm_90.
    Packing packing = Packing::none;
    std::string_view stored;
    uint64_t unpacked_bytes = 0;
    std::string_view target_suffix;  ///< The "a" of sm_90a, or the "f" of sm_120f.

    /// Throws an Error for data that is damaged, or past the limit.
    [[nodiscard]] std::string contents() const;

    /// The same for PTX, without its padding.
    [[nodiscard]] std::string text() const;
};

inline constexpr size_t fatbin_header_bytes = 16;

bool is_fatbin(std::string_view bytes);

/// The size of the whole fatbin, from its first `fatbin_header_bytes`.
uint64_t fatbin_bytes(std::string_view header);

/// Of the fatbin at the start of `bytes`. Throws an Error for headers that leave it.
std::vector<FatbinEntry> fatbin_entries(std::string_view bytes);

/// 90 for "sm_90a"; 0 for what is no such target.
unsigned architecture_of(std::string_view target);

/// Whether the PTX defines the kernel. In all of these, an empty name stands for any kernel.
bool has_entry(std::string_view ptx, std::string_view kernel);

/// What a GPU of that architecture would load: the best cubin, or else the best PTX.
std::optional<FatbinEntry> best_entry(std::string_view fatbin, unsigned architecture);

/// The cubin with the kernel that a GPU of that architecture would load.
std::optional<std::string> cubin_in_fatbin(std::string_view fatbin, std::string_view kernel, unsigned architecture);

/// The PTX of that cubin's own target, or with no such cubin what the driver would compile. Older PTX beside a cubin
/// was built with another __CUDA_ARCH__, and so may be other code.
std::optional<std::string> ptx_of_what_runs(std::string_view fatbin, std::string_view kernel, unsigned architecture);

}  // namespace assay::cuda
