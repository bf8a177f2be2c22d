#pragma once

// A capture keeps memory in chunks, each distinct one once. docs/formats.md describes the files.

#include <span>
#include <unordered_map>
#include <vector>

#include "support/files.hpp"

namespace assay::replay {

inline constexpr size_t chunk_bytes = size_t{64} << 10;

/// Memory moves in blocks of whole chunks.
inline constexpr size_t block_bytes = 256 * chunk_bytes;

struct ChunkHash {
    uint64_t low = 0;
    uint64_t high = 0;

    /// XXH3 with 128 bits.
    static ChunkHash of(std::span<const std::byte> bytes);

    bool operator==(const ChunkHash&) const = default;
};

struct Chunk {
    static constexpr uint64_t all_zero = UINT64_MAX;

    uint64_t offset = all_zero;  ///< In the file of chunks.
    ChunkHash hash;
};

/// Calls `visit(offset, bytes)` for each piece of `bytes`; only the last may be shorter than `piece_bytes`.
template <typename Bytes, typename Visit>
void for_each_piece(Bytes bytes, size_t piece_bytes, const Visit& visit) {
    for (size_t offset = 0; offset < bytes.size(); offset += piece_bytes) {
        visit(offset, bytes.subspan(offset, std::min(piece_bytes, bytes.size() - offset)));
    }
}

/// The same for `size` bytes that pass through `buffer`.
template <typename Visit>
void for_each_block(uint64_t size, std::span<std::byte> buffer, const Visit& visit) {
    for (uint64_t offset = 0; offset < size; offset += buffer.size()) {
        visit(offset, buffer.first(std::min<uint64_t>(buffer.size(), size - offset)));
    }
}

class ChunkWriter {
public:
    explicit ChunkWriter(std::string path);

    /// Stores the chunks of `block` that are new, and appends an entry for each to `index`.
    void add(std::span<const std::byte> block, std::vector<Chunk>& index);

    /// Throws an Error if something that was added is not in the file.
    void check() const;

private:
    struct Hasher {
        size_t operator()(const ChunkHash& hash) const { return hash.low; }
    };

    void write(std::span<const std::byte> bytes);
    [[noreturn]] void fail() const;

    std::string path_;
    Descriptor file_;
    uint64_t size_ = 0;
    std::unordered_map<ChunkHash, uint64_t, Hasher> offsets_;
};

/// The hash of each chunk of `block`, worked out on several cores.
std::vector<ChunkHash> hash_chunks(std::span<const std::byte> block);

/// Fills `bytes` from one chunk after another. Throws an Error for one that lacks its hash.
void read_chunks(const InputFile& file, std::span<const Chunk> chunks, std::span<std::byte> bytes);

}  // namespace assay::replay
