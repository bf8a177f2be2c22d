#pragma once

#include <string>
#include <string_view>

namespace assay {

bool is_zstd(std::string_view bytes);

/// One zstd frame, with a checksum.
std::string compress(std::string_view bytes);

/// Throws an Error for data that is damaged, cut short, or more than `limit` bytes once unpacked.
std::string decompress(std::string_view bytes, size_t limit);

/// One LZ4 block, which must unpack to at most `limit` bytes.
std::string decompress_lz4(std::string_view bytes, size_t limit);

}  // namespace assay
