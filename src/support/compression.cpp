#include "support/compression.hpp"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

size_t checked(size_t result) {
    if (ZSTD_isError(result) != 0) {
        bad_input("the compressed data is damaged ({}); copy the file again", ZSTD_getErrorName(result));
    }
    return result;
}

/// `fill` returns the number of bytes that it wrote.
template <typename Fill>
std::string unpack(uint64_t size, const Fill& fill) {
    constexpr uint64_t largest_bytes = uint64_t{256} << 20;
    if (size > largest_bytes) {
        bad_input("it unpacks to {}, over the limit of {} MiB", counted(size, "byte"), largest_bytes >> 20);
    }
    std::string result(size, '\0');
    if (std::cmp_not_equal(fill(result.data()), size)) {
        bad_input("the compressed data does not unpack to the {} that its header claims; copy the file again",
                  counted(size, "byte"));
    }
    return result;
}

}  // namespace

bool is_zstd(std::string_view bytes) {
    return bytes.size() >= sizeof(uint32_t) && load<uint32_t>(bytes.data()) == ZSTD_MAGICNUMBER;
}

std::string compress(std::string_view bytes) {
    constexpr size_t largest_for_slow_level = size_t{16} << 20;
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, bytes.size() <= largest_for_slow_level ? 19 : 7);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const size_t size = ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0) {
        unsupported("cannot compress: {}", ZSTD_getErrorName(size));
    }
    packed.resize(size);
    return packed;
}

std::string decompress(std::string_view bytes, size_t limit) {
    const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    std::string block(ZSTD_DStreamOutSize(), '\0');
    std::string result;
    for (size_t wanted = 1; wanted != 0 || input.pos < input.size;) {
        ZSTD_outBuffer output{block.data(), block.size(), 0};
        wanted = checked(ZSTD_decompressStream(context.get(), &output, &input));
        if (wanted != 0 && input.pos == input.size && output.pos < output.size) {
            bad_input("the compressed data is cut short; copy the file again");
        }
        if (result.size() + output.pos > limit) {
            bad_input("it unpacks to more than the limit of {} MiB", limit >> 20);
        }
        result.append(block, 0, output.pos);
    }
    return result;
}

size_t zstd_frame_bytes(std::string_view bytes) {
    return checked(ZSTD_findFrameCompressedSize(bytes.data(), bytes.size()));
}

std::string decompress_exactly(std::string_view bytes, uint64_t size) {
    return unpack(size,
                  [&](char* result) { return checked(ZSTD_decompress(result, size, bytes.data(), bytes.size())); });
}

std::string decompress_lz4(std::string_view bytes, uint64_t size) {
    const auto packed = static_cast<int>(std::min<size_t>(bytes.size(), LZ4_MAX_INPUT_SIZE));
    return unpack(
        size, [&](char* result) { return LZ4_decompress_safe(bytes.data(), result, packed, static_cast<int>(size)); });
}

}  // namespace assay
