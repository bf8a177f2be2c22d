#include "model/batch.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/simd.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

using ptx::Space;

constexpr size_t cache_line_bytes = 64;
constexpr unsigned window_bits = 32;

size_t bytes_per_lane(const Program& program) {
    return size_t{program.slots} * sizeof(uint32_t) + program.local_bytes;
}

std::string_view name_of(Space space) {
    switch (space) {
        case Space::shared: return "shared";
        case Space::local: return "local";
        case Space::constant: return "constant";
        case Space::param: return "parameter";
        default: return "global";
    }
}

Region read_only(std::span<const std::byte> bytes) {
    return {0, {const_cast<std::byte*>(bytes.data()), bytes.size()}, false};
}

std::string why_unreachable(Space space, const Region& region, uint64_t address, size_t bytes) {
    if (region.holds(address, bytes)) {
        return address % bytes != 0 ? fmt::format("the address is misaligned; make it a multiple of {}", bytes)
                                    : "that memory is read-only";
    }
    if (space != Space::global) {
        return fmt::format("the address is outside the {} of {} memory from {:#x}; check the offset",
                           counted(region.bytes.size(), "byte"), name_of(space), region.base);
    }
    constexpr uint64_t nearby = uint64_t{1} << 32;
    if (!region.bytes.empty() && address - region.base < region.bytes.size() + nearby) {
        return fmt::format("the address is past the end of the buffer of {} at {:#x}; check the offset",
                           counted(region.bytes.size(), "byte"), region.base);
    }
    return "the address is outside every buffer; use that of a variable or an argument";
}

}  // namespace

size_t Batch::bytes_per_group(const Program& program, uint32_t threads_per_group) {
    return round_up(threads_per_group, warp_size) * bytes_per_lane(program) + program.static_shared_bytes + 1;
}

uint32_t Batch::groups_that_fit(const Program& program, uint32_t threads_per_group) {
    constexpr size_t most_lanes = 2048;
    constexpr size_t cache_bytes = size_t{1} << 20;
    constexpr size_t largest_group_bytes = size_t{1} << 30;
    const size_t lanes = round_up(threads_per_group, warp_size);
    const size_t group_bytes = bytes_per_group(program, threads_per_group);
    if (group_bytes > largest_group_bytes) {
        unsupported("a group's registers and local memory are over the model's limit of 1 GiB; lower --group-size");
    }
    return std::clamp<size_t>(cache_bytes / group_bytes, 1, most_lanes / lanes);
}

// The extra line between slots keeps equal lanes of different slots from competing for one cache set.
Batch::Batch(const Program& program, uint32_t most_groups, uint32_t threads_per_group)
    : program_(program),
      most_groups_(most_groups),
      threads_(threads_per_group),
      lanes_per_group_(round_up(threads_per_group, warp_size)),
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
    last_ = {};
    pacer_.reset();
    first_group_ = first_group;
    groups_ = groups;
    shared_bytes_ = program_.static_shared_bytes + launch.dynamic_shared_bytes;
    shared_.assign(groups * shared_bytes_, std::byte{});
    local_.assign(lanes() * program_.local_bytes, std::byte{});
    for (const Slot slot : program_.registers) {
        set_linear(slot, {});
    }
    for (const Action& set : program_.set_special_registers) {
        set(*this);
    }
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
    const auto copy = [kept_bits](Value* out, const Value* in, size_t warps) {
        const Value kept = kept_bits;
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < warps * warp_size; ++lane) {
            out[lane] = in[lane] & kept;
        }
    };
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
        vectorised(copy, out, in, end_warp_ - first_warp_);
    } else {
        vectorised(blend, out, in, active_->data() + first_warp_, end_warp_ - first_warp_);
    }
}

template void Batch::commit(Word, Word, uint32_t);
template void Batch::commit(Wide, Wide, uint64_t);

void Batch::activate(const LaneMask& mask, bool is_everyone) {
    active_ = &mask;
    is_everyone_ = is_everyone;
    first_warp_ = 0;
    end_warp_ = mask.size();
    while (first_warp_ < end_warp_ && mask[first_warp_] == 0) {
        ++first_warp_;
    }
    while (first_warp_ < end_warp_ && mask[end_warp_ - 1] == 0) {
        --end_warp_;
    }
}

uint64_t Batch::window(Space space) {
    const bool is_global = space == Space::global || space == Space::generic;
    return is_global ? 0 : AddressSpace::first_window + (uint64_t{static_cast<uint8_t>(space)} << window_bits);
}

Space Batch::space_at(uint64_t generic_address) {
    for (const Space space : {Space::shared, Space::local, Space::constant, Space::param}) {
        if ((generic_address - window(space)) >> window_bits == 0) {
            return space;
        }
    }
    return Space::global;
}

Region Batch::region(Space space, size_t lane, uint64_t address) {
    switch (space) {
        case Space::shared:
            return {Program::first_shared_address,
                    std::span(shared_).subspan(lane / lanes_per_group_ * shared_bytes_, shared_bytes_)};
        case Space::local: return {0, std::span(local_).subspan(lane * program_.local_bytes, program_.local_bytes)};
        case Space::constant: return read_only(launch_->constants);
        case Space::param: return read_only(launch_->arguments);
        default: break;
    }
    const Region* found = launch_->find_global(address);
    return found == nullptr ? Region{} : *found;
}

std::byte* Batch::look_up(Space space, size_t lane, uint64_t address, size_t bytes, Access access) {
    const Space named_space = space;
    const uint64_t named_address = address;
    if (space == Space::generic) {
        space = space_at(address);
        address -= window(space);
    } else if (space != Space::global) {
        address &= low_bits(window_bits);
    }
    const Region found = region(space, lane, address);
    const bool is_aligned = (address & (bytes - 1)) == 0;
    if (!found.holds(address, bytes) || !is_aligned || (access == Access::write && !found.writable)) {
        const bool is_only_misaligned = !is_aligned && found.holds(address, bytes);
        fail(is_only_misaligned ? Status::misaligned_address : Status::illegal_address,
             "{} {} {} at {} address {:#x}: {}", describe(lane), access == Access::read ? "reads" : "writes",
             counted(bytes, "byte"), name_of(space), address, why_unreachable(space, found, address, bytes));
    }
    const size_t sharers = space == Space::local ? 1 : space == Space::shared ? lanes_per_group_ : lanes();
    last_ = {named_space,
             lane / sharers * sharers,
             sharers,
             {found.base + (named_address - address), found.bytes, found.writable}};
    return found.at(address);
}

std::string Batch::describe(size_t lane) const {
    return fmt::format("thread {} of group {}", lane % lanes_per_group_, first_group_ + lane / lanes_per_group_);
}

}  // namespace assay::model
