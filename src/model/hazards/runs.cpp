#include "model/hazards/runs.hpp"

#include <algorithm>
#include <cstring>

namespace assay::model::hazards {
namespace {

class RunGatherer {
public:
    RunGatherer(Context& context, Meetings& meetings, const Touches& touches, std::vector<Run>& runs)
        : context_(context), meetings_(meetings), touches_(touches), runs_(runs) {}

    void gather() {
        runs_.clear();
        const std::vector<Touch>& all = touches_.all;
        while (index_ < all.size()) {
            const Touch& touch = all[index_];
            const bool is_kept =
                touch.space == Space::global || touch.space == Space::shared || touch.space == Space::local;
            // A copy's word to its mbarrier comes at no known time.
            if (!is_kept || (touch.role >= Touch::Role::barrier && meaning_.agent == Agent::delivery)) {
                pass(touch);
                continue;
            }
            const uint64_t position = position_of(context_.batch(), touch);
            if (touch.lanes == 1 && position % line_bytes + touch.bytes <= line_bytes) {
                extend(begin_run(touch, position, touch.bytes, touch.lane, 1), touch);
            } else {
                cut_up(touch, position);
            }
        }
    }

private:
    void pass(const Touch& touch) {
        overwritten_ += touch.access == Access::write ? touch.bytes : 0;
        ++index_;
    }

    Agent agent_of(const Touch& touch) {
        if (meaning_.agent == Agent::store_reads) {
            return touch.access == Access::read ? Agent::store_reads : Agent::store_writes;
        }
        if (meaning_.agent != Agent::delivery) {
            return meaning_.agent;
        }
        // Each part of a copy is followed by the touch of its mbarrier.
        const std::vector<Touch>& all = touches_.all;
        next_barrier_ = std::max(next_barrier_, index_);
        while (next_barrier_ + 1 < all.size() && all[next_barrier_].role < Touch::Role::barrier) {
            ++next_barrier_;
        }
        return meetings_.agent_of(all[next_barrier_].memory);
    }

    Run& begin_run(const Touch& touch, uint64_t position, size_t bytes, size_t lane, size_t lanes) {
        const size_t first = position % line_bytes;
        const bool is_of_barrier = touch.role >= Touch::Role::barrier && touch.access != Access::write;
        Run& run = runs_.emplace_back();
        run.space = touch.space;
        run.access = touch.access;
        run.is_of_barrier = is_of_barrier;
        run.warp = lane / warp_size;
        run.line = position / line_bytes;
        run.address = touch.address + (position - position_of(context_.batch(), touch)) - first;
        run.first_touch = index_;
        run.end_touch = index_ + 1;
        run.first_overwritten = overwritten_;

        Record& record = run.record;
        record.bytes = bytes_from(first, bytes);
        record.command = context_.launch.moment.number;
        record.step = context_.step;
        record.time = context_.threads.now();
        record.lanes = low_bits(lanes) << lane % warp_size;
        record.subject = context_.threads.subject_of(run.warp, agent_of(touch));
        record.first_byte = first;
        record.lane_bytes = lanes == 1 ? 0 : touch.bytes / touch.lanes;
        record.is_update = touch.access == Access::update;
        record.strength = meaning_.strength;
        if (is_of_barrier || meaning_.is_guess || (record.is_update && !record.strength)) {
            record.strength = Scope::device;
        }
        record.is_poll = meaning_.is_poll;
        return run;
    }

    /// Under the strict rules it must stay known which lane reached which bytes.
    void extend(Run& run, const Touch& first) {
        const std::vector<Touch>& all = touches_.all;
        Record& record = run.record;
        const std::byte* const line = first.memory - record.first_byte;
        const uint32_t strand = context_.threads.strand_of(run.warp, record.lanes).lanes;
        const size_t last_offset = line_bytes - first.bytes;
        const Bytes shape = bytes_from(0, first.bytes);
        const bool needs_form = context_.is_strict() && meaning_.meeting != Meaning::Meeting::lanes;
        bool is_regular = true;
        bool is_common = true;
        pass(first);
        for (size_t count = 1; index_ < all.size(); ++count) {
            const Touch& next = all[index_];
            const size_t offset = next.memory - line;
            const uint32_t lane = 1U << next.lane % warp_size;
            if (offset > last_offset || next.lane / warp_size != run.warp || (lane & strand) == 0 ||
                next.bytes != first.bytes || next.access != first.access || next.role != first.role) {
                break;
            }
            const bool stays_regular =
                is_regular && next.lane == first.lane + count && offset == record.first_byte + count * first.bytes;
            const Bytes bytes = shape << offset;
            const bool stays_common = is_common && (bytes == record.bytes || lane == record.lanes);
            if ((needs_form && !stays_regular && !stays_common) ||
                (first.access == Access::write && (bytes & record.bytes) != 0 && has_changed(next))) {
                break;
            }
            is_regular = stays_regular;
            is_common = stays_common;
            record.bytes |= bytes;
            record.lanes |= lane;
            pass(next);
        }
        run.end_touch = index_;
        record.lane_bytes = is_regular && !is_common ? first.bytes : 0;
        record.is_common = is_common;
    }

    [[nodiscard]] bool has_changed(const Touch& touch) const {
        return std::memcmp(touch.memory, &touches_.overwritten[overwritten_], touch.bytes) != 0;
    }

    void cut_up(const Touch& touch, uint64_t position) {
        const size_t each = touch.bytes / touch.lanes;
        for (size_t done = 0; done < touch.bytes;) {
            const size_t lane = touch.lane + done / each;
            const size_t end_of_warp = (lane / warp_size * warp_size + warp_size - touch.lane) * each;
            const size_t bytes =
                std::min({touch.bytes - done, line_bytes - (position + done) % line_bytes, end_of_warp - done});
            begin_run(touch, position + done, bytes, lane, divide_up(done % each + bytes, each));
            done += bytes;
        }
        pass(touch);
    }

    Context& context_;
    Meetings& meetings_;
    const Touches& touches_;
    std::vector<Run>& runs_;
    const Meaning& meaning_ = context_.meaning();
    size_t index_ = 0;
    size_t overwritten_ = 0;
    size_t next_barrier_ = 0;
};

}  // namespace

uint64_t position_of(Batch& batch, const Touch& touch) {
    if (touch.space == Space::global) {
        return touch.address;
    }
    return touch.memory -
           (touch.space == Space::shared ? batch.memory().all_shared() : batch.memory().all_local()).data();
}

Bytes changed_by(Batch& batch, const Run& run, const Touches& touches) {
    Bytes changed = 0;
    const std::byte* before = touches.overwritten.data() + run.first_overwritten;
    for (const Touch& touch : std::span(touches.all).subspan(run.first_touch, run.end_touch - run.first_touch)) {
        const uint64_t position = position_of(batch, touch);
        const uint64_t end = std::min(position + touch.bytes, (run.line + 1) * line_bytes);
        for (uint64_t at = std::max(position, run.line * line_bytes); at < end; ++at) {
            changed |= Bytes{before[at - position] != touch.memory[at - position] ? 1U : 0U} << at % line_bytes;
        }
        before += touch.bytes;
    }
    return changed & run.record.bytes;
}

void gather_runs(Context& context, Meetings& meetings, const Touches& touches, std::vector<Run>& runs) {
    RunGatherer(context, meetings, touches, runs).gather();
}

}  // namespace assay::model::hazards
