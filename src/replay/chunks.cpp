#include "replay/chunks.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

namespace assay::replay {
namespace {

bool is_zero(std::span<const std::byte> bytes) {
    return bytes.front() == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

ChunkHash ChunkHash::of(std::span<const std::byte> bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.low64, hash.high64};
}

ChunkWriter::ChunkWriter(std::string path)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
    if (!file_) {
        fail();
    }
}

void ChunkWriter::fail() const {
    bad_input("cannot write {}: {}", path_, system_reason());
}

void ChunkWriter::write(std::span<const std::byte> bytes) {
    if (!write_all(file_.get(), as_text(bytes))) {
        fail();
    }
}

void ChunkWriter::add(std::span<const std::byte> block, std::vector<Chunk>& index) {
    // New chunks that lie side by side go in one write.
    size_t unwritten = 0;
    for_each_piece(block, chunk_bytes, [&](size_t offset, std::span<const std::byte> bytes) {
        Chunk& chunk = index.emplace_back(Chunk{.hash = ChunkHash::of(bytes)});
        bool is_new = false;
        if (!is_zero(bytes)) {
            const auto [entry, was_added] = offsets_.emplace(chunk.hash, size_);
            chunk.offset = entry->second;
            is_new = was_added;
        }
        if (is_new) {
            size_ += bytes.size();
        } else {
            write(block.subspan(unwritten, offset - unwritten));
            unwritten = offset + bytes.size();
        }
    });
    write(block.subspan(unwritten));
}

void ChunkWriter::check() const {
    // A network's file system may report a full disk only when a descriptor is closed.
    if (::close(::dup(file_.get())) != 0) {
        fail();
    }
}

std::vector<ChunkHash> hash_chunks(std::span<const std::byte> block) {
    std::vector<ChunkHash> hashes(divide_up(block.size(), chunk_bytes));
    parallel_for(hashes.size(), [&](uint64_t chunk, unsigned) {
        const std::span rest = block.subspan(chunk * chunk_bytes);
        hashes[chunk] = ChunkHash::of(rest.first(std::min(chunk_bytes, rest.size())));
    });
    return hashes;
}

void read_chunks(const InputFile& file, std::span<const Chunk> chunks, std::span<std::byte> bytes) {
    const size_t count = (bytes.size() + chunk_bytes - 1) / chunk_bytes;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const uint64_t start = chunks[first].offset;
        for (end = first + 1;
             end < count && start != Chunk::all_zero && chunks[end].offset == start + (end - first) * chunk_bytes;) {
            ++end;
        }
        const std::span run = bytes.first(std::min(end * chunk_bytes, bytes.size())).subspan(first * chunk_bytes);
        std::ranges::fill(run.subspan(start == Chunk::all_zero ? 0 : file.read_at(start, run)), std::byte{0});
    }
    for_each_piece(bytes, chunk_bytes, [&](size_t offset, std::span<const std::byte> piece) {
        if (ChunkHash::of(piece) != chunks[offset / chunk_bytes].hash) {
            bad_input("{} or its index is damaged: a chunk lacks its hash; copy the capture again", file.name());
        }
    });
}

}  // namespace assay::replay
