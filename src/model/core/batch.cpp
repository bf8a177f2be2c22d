#include "model/core/batch.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"

namespace assay::model {
namespace {

constexpr size_t cache_line_bytes = 64;

}  // namespace

// The extra line between slots keeps equal lanes of different slots from competing for one cache set.
Batch::Batch(const Program& program, uint32_t most_groups, uint32_t threads_per_group)
    : program_(program),
      most_groups_(most_groups),
      threads_(threads_per_group),
      lanes_per_group_(round_up(threads_per_group, program.lane_multiple)),
      slot_stride_(size_t{most_groups} * lanes_per_group_ * sizeof(uint32_t) + cache_line_bytes),
      arena_(static_cast<std::byte*>(std::aligned_alloc(cache_line_bytes, (program.slots + 1) * slot_stride_)),
             std::free),
      shapes_(program.slots) {
    if (!arena_) {
        throw std::bad_alloc();
    }
    for (const Program::Constant& constant : program.constants) {
        set_linear(constant.slot, {constant.bits});
    }
}

void Batch::start(const LaunchState& launch, uint64_t first_group, uint32_t groups) {
    launch_ = &launch;
    pacer_.reset();
    clock_.reset();
    first_group_ = first_group;
    groups_ = groups;
    memory_.start();
    for (const Slot slot : program_.registers) {
        set_linear(slot, {});
    }
    for (const Action& set_up : program_.set_up) {
        set_up(*this);
    }
    if (launch.set_up) {
        launch.set_up(*this);
    }
    watcher_ = launch.watcher == nullptr ? nullptr : &launch.watcher->on_start(*this);
}

// It fills every group that fits, as a constant is spelled out only once.
void Batch::write_linear(Slot slot) {
    const auto write = [this]<typename Value>(Value* out, Linear value) {
        for (uint32_t group = 0; group < most_groups_; ++group, out += lanes_per_group_) {
            auto next = static_cast<Value>(value.base + group * value.per_group);
            for (size_t thread = 0, end = lanes_per_group_; thread < end; ++thread) {
                out[thread] = next;
                next += static_cast<Value>(value.per_thread);
            }
        }
    };
    Shape& shape = shapes_[slot.index];
    if (slot.is_wide) {
        vectorised(write, (*this)[Wide{slot.index}], shape.linear);
    } else {
        vectorised(write, (*this)[Word{slot.index}], shape.linear);
    }
    shape.is_spelled_out = true;
}

template <typename Value>
void Batch::commit(Lanes<Value> to, Lanes<Value> from, Value kept_bits) {
    will_write(to.slot(), !is_everyone_);
    const auto blend = [kept_bits](Value* out, const Value* in, const uint32_t* masks, size_t warps) {
        const Value kept = kept_bits;
        for (size_t warp = 0; warp < warps; ++warp, out += warp_size, in += warp_size) {
            const Value mask = masks[warp];
            ASSAY_INDEPENDENT_LANES
            for (Value lane = 0; lane < warp_size; ++lane) {
                const Value chosen = 0 - (mask >> lane & 1);
                out[lane] = (in[lane] & kept & chosen) | (out[lane] & ~chosen);
            }
        }
    };
    Value* const out = (*this)[to] + first_lane();
    const Value* const in = (*this)[from] + first_lane();
    if (is_everyone_) {
        map_lanes([kept_bits](Value bits) { return bits & kept_bits; }, lane_count(), out, in);
    } else {
        vectorised(blend, out, in, active_->data() + first_warp_, end_warp_ - first_warp_);
    }
}

template void Batch::commit(Word, Word, uint32_t);
template void Batch::commit(Wide, Wide, uint64_t);

void Batch::activate(const LaneMask& mask, bool is_everyone) {
    active_ = &mask;
    is_everyone_ = is_everyone;
    is_whole_ = false;
    first_warp_ = 0;
    end_warp_ = mask.size();
    while (first_warp_ < end_warp_ && mask[first_warp_] == 0) {
        ++first_warp_;
    }
    while (first_warp_ < end_warp_ && mask[end_warp_ - 1] == 0) {
        --end_warp_;
    }
}

std::string Batch::describe(size_t lane) const {
    return fmt::format("thread {} of group {}", lane % lanes_per_group_, first_group_ + lane / lanes_per_group_);
}

}  // namespace assay::model
