#pragma once

#include <functional>
#include <string>

#include "assay/diff.hpp"
#include "io/row_source.hpp"

namespace assay {

/// Rows go to a device a chunk at a time, each in a launch of its own.
struct Chunk {
    uint64_t first_row = 0;
    Rows inputs;
    unsigned thread = 0;  ///< Below `thread_count()`, and not shared by two chunks in progress.
};

struct ChunkPlan {
    std::vector<Column> columns;
    ProbeOptions options;      ///< Of the launches.
    size_t bytes_per_row = 1;  ///< Of inputs and outputs together.
    size_t chunk_bytes = 0;    ///< About.
    bool hash_inputs = false;

    std::function<void(const Chunk&)> work;      ///< Called on several threads at once.
    std::function<void(const Chunk&)> in_order;  ///< If set, called after `work`, for one chunk after another.
    Progress progress;

    uint64_t first_row = 0;  ///< The number of the source's first row.
    Shard shard;             ///< `work` gets only its turns of the chunks.
};

/// Chunks of this size stay in a core's cache, which suits a model. A GPU wants larger ones.
inline constexpr size_t cached_chunk_bytes = size_t{512} << 10;
inline constexpr size_t bus_chunk_bytes = size_t{4} << 20;

/// Where inputs are hashed, a chunk has a multiple of this many groups, or clusters.
inline constexpr size_t groups_per_hashed_block = 64;

struct ChunkTotals {
    uint64_t rows = 0;
    std::string inputs_sha256;  ///< docs/formats.md defines it.
    uint64_t own_rows = 0;      ///< Those of the shard.
};

/// Sets the counts of inputs, and the hash in both receipts.
void put_in(DiffReport& report, const ChunkTotals& totals);

/// Takes all of `source` through the plan, in bounded memory.
ChunkTotals for_each_chunk(RowSource& source, const ChunkPlan& plan);

/// The same hash, of rows in memory.
std::string sha256_of_rows(const Rows& rows, uint32_t rows_together);

size_t row_bytes(const std::vector<Column>& columns);

}  // namespace assay
