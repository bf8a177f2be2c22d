#include "model/hazards/runs.hpp"
#include "model/hazards/histories.hpp"

#include <algorithm>
#include <cstring>

namespace assay::model::hazards {
namespace {

constexpr size_t word_bytes = sizeof(uint32_t);

/// From a bit for each word of a line.
Bytes bytes_of_words(uint32_t words) {
    static constexpr auto of_eight_words = [] {
        std::array<uint32_t, 256> table{};
        for (size_t index = 1; index < table.size(); ++index) {
            table.at(index) = table.at(index / 2) << word_bytes | (index % 2 == 0 ? 0 : low_bits(word_bytes));
        }
        return table;
    }();
    const auto of_sixteen = [](uint32_t half) {
        return uint64_t{of_eight_words[bit_field(half, 8, 8)]} << 32 | of_eight_words[bit_field(half, 0, 8)];
    };
    return Bytes{of_sixteen(words >> 16)} << 64 | of_sixteen(words);
}

class RunGatherer {
public:
    RunGatherer(Context& context, Meetings& meetings, Histories& histories, const Touches& touches,
                std::vector<Run>& runs)
        : context_(context), meetings_(meetings), histories_(histories), touches_(touches), runs_(runs) {}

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

    void extend(Run& run, const Touch& first) {
        if (first.bytes % word_bytes == 0 && run.record.first_byte % word_bytes == 0) {
            run.record.bytes = bytes_of_words(extend_by<uint32_t, word_bytes>(run, first));
        } else {
            run.record.bytes = extend_by<Bytes, 1>(run, first);
        }
    }

    /// Returns a bit for each unit of the line that the run has. Under the strict rules it must stay known which lane
    /// reached which.
    template <typename Units, size_t unit>
    Units extend_by(Run& run, const Touch& first) {
        Record& record = run.record;
        const Touch* const end = touches_.all.data() + touches_.all.size();
        const uintptr_t line = reinterpret_cast<uintptr_t>(first.memory) - record.first_byte;
        const uint32_t first_of_warp = run.warp * warp_size;
        const uint32_t strand = context_.threads.strand_of(run.warp, record.lanes).lanes;
        const size_t size = first.bytes;
        const auto shape = static_cast<Units>(bytes_from(0, size / unit));
        const bool needs_form = context_.is_strict() && meaning_.meeting != Meaning::Meeting::lanes;
        const bool writes = first.access == Access::write;

        Units units = shape << record.first_byte / unit;
        uint32_t lanes = record.lanes;
        size_t irregularity = 0;
        const Touch* next = &first + 1;
        for (size_t count = 1; next != end; ++next, ++count) {
            const size_t offset = reinterpret_cast<uintptr_t>(next->memory) - line;
            const uint32_t lane = next->lane - first_of_warp;
            if (offset > line_bytes - size || offset % unit != 0 || lane >= warp_size || (strand >> lane & 1) == 0 ||
                next->address - offset != run.address || next->bytes != size || next->access != first.access ||
                next->role != first.role) {
                break;
            }
            const Units more = shape << offset / unit;
            const size_t departure =
                (next->lane ^ (first.lane + count)) | (offset ^ (record.first_byte + count * size));
            if (needs_form && (irregularity | departure) != 0 && (lanes | 1U << lane) != record.lanes &&
                (units | more) != more) {
                break;
            }
            if (writes && (more & units) != 0 && has_changed(*next, overwritten_ + count * size)) {
                break;
            }
            irregularity |= departure;
            units |= more;
            lanes |= 1U << lane;
        }
        const size_t count = next - &first;
        index_ += count;
        overwritten_ += writes ? count * size : 0;
        run.end_touch = index_;
        record.is_common = lanes == record.lanes || units == shape << record.first_byte / unit;
        record.lanes = lanes;
        record.lane_bytes = irregularity == 0 && !record.is_common ? size : 0;
        return units;
    }

    [[nodiscard]] bool has_changed(const Touch& touch, size_t first_overwritten) const {
        return std::memcmp(touch.memory, &touches_.overwritten[first_overwritten], touch.bytes) != 0;
    }

    void cut_up(const Touch& touch, uint64_t position) {
        const size_t each = touch.bytes / touch.lanes;
        for (size_t done = 0; done < touch.bytes;) {
            const bool may_stretch = touch.lanes > 1 && (done == 0 || (position + done) % Page::bytes == 0);
            if (const size_t taken = may_stretch ? histories_.take_stretch(touch, done) : 0; taken != 0) {
                done += taken;
                continue;
            }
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
    Histories& histories_;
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

void gather_runs(Context& context, Meetings& meetings, Histories& histories, const Touches& touches,
                 std::vector<Run>& runs) {
    RunGatherer(context, meetings, histories, touches, runs).gather();
}

}  // namespace assay::model::hazards
