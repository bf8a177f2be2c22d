#pragma once

#include <string>
#include <string_view>

namespace assay {

bool is_zstd(std::string_view bytes);

/// One zstd frame, with a checksum.
std::string compress(std::string_view bytes);

/// Throws an Error for data that is damaged, cut short, or more than `limit` bytes once unpacked.
std::string decompress(std::string_view bytes, size_t limit);

/// The size of the zstd frame at the start of `bytes`.
size_t zstd_frame_bytes(std::string_view bytes);

/// Faster, for data whose container gives its size. Throws an Error for any other size, and for one over 256 MiB.
std::string decompress_exactly(std::string_view bytes, uint64_t size);

/// The same for one LZ4 block.
std::string decompress_lz4(std::string_view bytes, uint64_t size);

}  // namespace assay
