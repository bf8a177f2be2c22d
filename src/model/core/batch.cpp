#include "model/core/batch.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"

namespace assay::model {
namespace {

constexpr size_t cache_line_bytes = 64;

/// Copies `in & kept` to the lanes of a mask, or if `flipped` is all ones to the others.
constexpr auto copy_where = []<typename Value>(Value* out, const Value* in, Value kept, std::span<const uint32_t> masks,
                                               uint32_t flipped) {
    for (size_t warp = 0; warp < masks.size(); ++warp, out += warp_size, in += warp_size) {
        const uint32_t mask = masks[warp] ^ flipped;
        if (mask == whole_warp) {
            ASSAY_INDEPENDENT_LANES
            ASSAY_LANES_OF_A_WARP
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                out[lane] = in[lane] & kept;
            }
        } else if (mask != 0) {
            ASSAY_INDEPENDENT_LANES
            ASSAY_LANES_OF_A_WARP
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                const Value stays = (mask & lane_bits[lane]) == 0 ? ~Value{0} : 0;
                out[lane] = (in[lane] & kept & ~stays) | (out[lane] & stays);
            }
        }
    }
};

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
      slots_(program.slots + 1) {
    if (!arena_) {
        throw std::bad_alloc();
    }
    for (size_t index = 0; index < slots_.size(); ++index) {
        slots_[index].lanes = arena_.get() + index * slot_stride_;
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
    const auto write = []<typename Value>(Value* out, Linear value, size_t groups, size_t warps) {
        for (size_t group = 0; group < groups; ++group, out += warps * warp_size) {
            auto next = static_cast<Value>(value.base + group * value.per_group);
            for (size_t thread = 0; thread < warps * warp_size; ++thread) {
                out[thread] = next;
                next += static_cast<Value>(value.per_thread);
            }
        }
    };
    SlotState& state = slots_[slot.index];
    if (slot.is_wide) {
        vectorised(write, (*this)[Wide{slot.index}], state.linear, most_groups_, lanes_per_group_ / warp_size);
    } else {
        vectorised(write, (*this)[Word{slot.index}], state.linear, most_groups_, lanes_per_group_ / warp_size);
    }
    state.spelled_lanes = all_lanes;
}

void Batch::write_uniform(Slot slot, uint32_t lanes) {
    SlotState& state = slots_[slot.index];
    const uint32_t fitting = std::min(lanes, most_groups_ * lanes_per_group_);
    if (slot.is_wide) {
        map_lanes([bits = state.linear.base] { return bits; }, fitting, (*this)[Wide{slot.index}]);
    } else {
        map_lanes([bits = state.linear.base] { return bits; }, fitting, (*this)[Word{slot.index}]);
    }
    state.spelled_lanes = lanes;
}

// Other actions fill temporaries without a word, so only in a step without any do those have a known shape.
Loop Batch::begin_loop(Slot result, std::span<const Slot> sources) {
    static constexpr Activation::Piece first_warp{0, 1};
    const bool knows_shapes = step_->has_only_loops;
    Loop loop;
    loop.is_uniform = knows_shapes && std::ranges::all_of(sources, [this](Slot slot) { return is_uniform(slot); });
    loop.pieces = loop.is_uniform ? std::span(&first_warp, 1) : std::span(activation_->pieces);
    loop.results = slots_[result.index].lanes;
    const uint32_t uniform_lanes = (loop.is_uniform ? 1 : Activation::Piece::most_warps) * warp_size;
    for (size_t number = 0; number < sources.size(); ++number) {
        const Slot source = sources[number];
        const bool stands_still = knows_shapes && is_uniform(source);
        if (stands_still && slots_[source.index].spelled_lanes < uniform_lanes) {
            write_uniform(source, uniform_lanes);
        } else if (knows_shapes && !stands_still) {
            spell_out(source);
        }
        loop.sources[number] = {slots_[source.index].lanes, stands_still ? 0 : UINT32_MAX};
    }
    will_write(result, false);
    return loop;
}

template <typename Value>
void Batch::commit(Lanes<Value> to, Lanes<Value> from, Value kept_bits, bool may_take) {
    const Activation& active = *activation_;
    const bool keeps_all = kept_bits == ~Value{0};
    if (const Linear* const value = step_->has_only_loops ? linear(from.slot()) : nullptr) {
        if (active.is_everyone && (keeps_all || value->is_uniform())) {
            return set_linear(to.slot(), {value->base & kept_bits, value->per_thread, value->per_group});
        }
        spell_out(from.slot());
    }
    will_write(to.slot(), !active.is_everyone);
    const std::span<const uint32_t> masks = *active.mask;
    if (may_take && keeps_all && (active.is_everyone || 2 * active.full_warps > masks.size())) {
        if (!active.is_everyone) {
            vectorised(copy_where, (*this)[from], (*this)[to], kept_bits, masks, whole_warp);
        }
        return std::swap(slots_[to.index].lanes, slots_[from.index].lanes);
    }
    Value* const out = (*this)[to] + first_lane();
    const Value* const in = (*this)[from] + first_lane();
    if (active.is_everyone) {
        map_lanes([kept_bits](Value bits) { return bits & kept_bits; }, lane_count(), out, in);
    } else {
        vectorised(copy_where, out, in, kept_bits, masks.subspan(active.first_warp, lane_count() / warp_size), 0U);
    }
}

template void Batch::commit(Word, Word, uint32_t, bool);
template void Batch::commit(Wide, Wide, uint64_t, bool);

std::string Batch::describe(size_t lane) const {
    return fmt::format("thread {} of group {}", lane % lanes_per_group_, first_group_ + lane / lanes_per_group_);
}

}  // namespace assay::model
