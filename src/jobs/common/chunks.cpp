#include "jobs/common/chunks.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "number/columns.hpp"
#include "support/bits.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"
#include "support/sha256.hpp"

namespace assay {
namespace {

constexpr size_t bytes_in_flight = size_t{48} << 20;

/// The digests of the chunk's blocks, one after another.
std::string hash_blocks(const Rows& rows, size_t block_rows) {
    std::string digests;
    for (size_t first = 0; first < rows.size(); first += block_rows) {
        Sha256 hash;
        for (size_t column = 0; column < rows.columns().size(); ++column) {
            const size_t width = info(rows.columns()[column].type).bytes();
            hash.add(as_text(rows.bytes(column)).substr(first * width, block_rows * width));
        }
        digests += hash.finish();
    }
    return digests;
}

/// A cooperative grid must not be cut, so its chunk is longer than any that a chip holds.
size_t least_chunk_rows(const ChunkPlan& plan) {
    constexpr size_t more_than_a_chip_holds = size_t{1} << 19;
    return plan.options.grouping.is_cooperative
               ? more_than_a_chip_holds
               : divide_up(plan.chunk_bytes, std::max(plan.bytes_per_row, sizeof(uint64_t)));
}

class ChunkRunner {
public:
    ChunkRunner(RowSource& source, const ChunkPlan& plan)
        : source_(source),
          plan_(plan),
          block_rows_(plan.options.rows_together() * (plan.hash_inputs ? groups_per_hashed_block : 1)),
          chunk_rows_(round_up(least_chunk_rows(plan), block_rows_)) {}

    ChunkTotals run() {
        const size_t chunk_bytes = chunk_rows_ * std::max<size_t>(plan_.bytes_per_row, 1);
        uint64_t threads = std::clamp<uint64_t>(bytes_in_flight / chunk_bytes, 1, thread_count());
        if (source_.size() != 0) {
            threads = std::min(threads, divide_up(source_.size(), chunk_rows_));
        }
        parallel_for(threads, [this](uint64_t, unsigned thread) { take_chunks(thread); });
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        return {done_rows_, to_hex(hash_.finish()), own_rows_};
    }

private:
    void take_chunks(unsigned thread) {
        Chunk chunk{.inputs = Rows(plan_.columns, 0, plan_.options.rows_together()), .thread = thread};
        try {
            while (take_chunk(chunk)) {
            }
        } catch (...) {
            // Earlier chunks still finish, so that the first failure in the rows is the one reported.
            const std::lock_guard lock(done_mutex_);
            if (chunk.first_row < failed_row_) {
                failed_row_ = chunk.first_row;
                failure_ = std::current_exception();
            }
            turn_.notify_all();
        }
    }

    bool take_chunk(Chunk& chunk) {
        RowBatch batch;
        {
            const std::lock_guard lock(source_mutex_);
            chunk.first_row = plan_.first_row + claimed_rows_;
            if (source_ended_) {
                return false;
            }
            source_ended_ = true;  // It stays so if the source throws.
            check_interrupt();
            batch = source_.next(chunk_rows_);
            source_ended_ = batch.count < chunk_rows_;
            claimed_rows_ += batch.count;
        }
        if (batch.count == 0) {
            return false;
        }
        chunk.inputs.reset(batch.count);
        const bool is_own = (chunk.first_row - plan_.first_row) / chunk_rows_ % plan_.shard.count == plan_.shard.index;
        if (is_own || plan_.hash_inputs) {
            batch.fill(chunk.inputs);
        }
        const std::string digests = plan_.hash_inputs ? hash_blocks(chunk.inputs, block_rows_) : "";
        if (is_own) {
            plan_.work(chunk);
            own_rows_ += batch.count;
        }
        return finish_chunk(chunk, digests);
    }

    bool finish_chunk(const Chunk& chunk, const std::string& digests) {
        std::unique_lock lock(done_mutex_);
        if (plan_.hash_inputs || plan_.in_order) {
            turn_.wait(
                lock, [&] { return plan_.first_row + done_rows_ == chunk.first_row || failed_row_ < chunk.first_row; });
        }
        if (failed_row_ < chunk.first_row) {
            return false;
        }
        hash_.add(digests);
        if (plan_.in_order) {
            plan_.in_order(chunk);
        }
        done_rows_ += chunk.inputs.size();
        if (plan_.progress) {
            plan_.progress(done_rows_, source_.size());
        }
        turn_.notify_all();
        return !failure_;
    }

    RowSource& source_;
    const ChunkPlan& plan_;
    size_t block_rows_;
    size_t chunk_rows_;

    std::mutex source_mutex_;
    uint64_t claimed_rows_ = 0;
    bool source_ended_ = false;

    std::atomic<uint64_t> own_rows_ = 0;

    std::mutex done_mutex_;
    std::condition_variable turn_;
    uint64_t done_rows_ = 0;
    Sha256 hash_;
    uint64_t failed_row_ = UINT64_MAX;
    std::exception_ptr failure_;
};

}  // namespace

void put_in(DiffReport& report, const ChunkTotals& totals) {
    report.inputs = totals.own_rows;
    report.inputs_of_all_shards = totals.rows;
    report.receipt_a.inputs_sha256 = report.receipt_b.inputs_sha256 = totals.inputs_sha256;
}

ChunkTotals for_each_chunk(RowSource& source, const ChunkPlan& plan) {
    return ChunkRunner(source, plan).run();
}

std::string sha256_of_rows(const Rows& rows, uint32_t rows_together) {
    return sha256_hex(hash_blocks(rows, rows_together * groups_per_hashed_block));
}

size_t row_bytes(const std::vector<Column>& columns) {
    return column_starts(columns).back();
}

}  // namespace assay
