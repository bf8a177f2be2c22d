#include "model/hazards/twin_registers.hpp"

#include <algorithm>
#include <cstring>

#include "support/bits.hpp"

namespace assay::model::hazards {
namespace {

size_t width_of(Slot slot) {
    return slot.is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
}

}  // namespace

uint64_t value_in(const Batch& batch, Slot slot, size_t lane) {
    if (const Linear* const value = batch.linear(slot)) {
        const uint64_t bits = value->base + lane % batch.lanes_per_group() * value->per_thread +
                              lane / batch.lanes_per_group() * value->per_group;
        return slot.is_wide ? bits : static_cast<uint32_t>(bits);
    }
    return slot.is_wide ? batch[Wide{slot.index}][lane] : batch[Word{slot.index}][lane];
}

void SavedSlots::save(Batch& batch, std::span<const Slot> slots) {
    slots_ = slots;
    stride_ = batch.lanes() * sizeof(uint64_t);
    bytes_.resize(std::max(bytes_.size(), slots.size() * stride_));
    linear_.resize(slots.size());
    for (size_t place = 0; place < slots.size(); ++place) {
        const Linear* const value = batch.linear(slots[place]);
        linear_[place] = value == nullptr ? std::nullopt : std::optional(*value);
        batch.spell_out(slots[place]);
        std::memcpy(&bytes_[place * stride_], batch[Word{slots[place].index}], batch.lanes() * width_of(slots[place]));
    }
}

void SavedSlots::restore(Batch& batch) const {
    for (size_t place = 0; place < slots_.size(); ++place) {
        if (const std::optional<Linear>& value = linear_[place]) {
            batch.set_linear(slots_[place], *value);
            batch.spell_out(slots_[place]);
            continue;
        }
        batch.will_write(slots_[place], false);
        std::memcpy(batch[Word{slots_[place].index}], &bytes_[place * stride_],
                    batch.lanes() * width_of(slots_[place]));
    }
}

uint64_t SavedSlots::value(size_t place, size_t lane) const {
    const std::byte* const where = &bytes_[place * stride_ + lane * width_of(slots_[place])];
    return slots_[place].is_wide ? load<uint64_t>(where) : load<uint32_t>(where);
}

void TwinRegisters::start(const Batch& batch) {
    slots_ = batch.program().slots;
    lanes_ = batch.lanes();
    for (Column& column : std::span(columns_).first(empty() ? 0 : columns_.size())) {
        column.is_used = false;
    }
    used_ = 0;
}

bool TwinRegisters::any_in(std::span<const Slot> slots) const {
    return !empty() && std::ranges::any_of(slots, [&](Slot slot) { return columns_[slot.index].is_used; });
}

bool TwinRegisters::any_in(std::span<const Slot> slots, const LaneMask& lanes) const {
    if (empty()) {
        return false;
    }
    return std::ranges::any_of(slots, [&](Slot slot) {
        const Column& column = columns_[slot.index];
        uint32_t common = 0;
        const size_t warps = column.is_used ? lanes.size() : 0;
        for (size_t warp = 0; warp < warps; ++warp) {
            common |= column.lanes[warp] & lanes[warp];
        }
        return common != 0;
    });
}

std::optional<Taint> TwinRegisters::taint_of(std::span<const Slot> slots, size_t lane) const {
    std::optional<Taint> found;
    for (const Slot slot : slots.first(empty() ? 0 : slots.size())) {
        const Column& column = columns_[slot.index];
        if (column.is_used && bit_field(column.lanes[lane / warp_size], lane % warp_size, 1) != 0 &&
            (!found || column.twins[lane].taint.is_computed)) {
            found = column.twins[lane].taint;
        }
    }
    return found;
}

void TwinRegisters::set(Slot slot, size_t lane, uint64_t value, Taint taint) {
    columns_.resize(slots_);
    Column& column = columns_[slot.index];
    if (!column.is_used) {
        column.is_used = true;
        column.lanes.assign(lanes_ / warp_size, 0);
        column.twins.resize(lanes_);
        ++used_;
    }
    column.lanes[lane / warp_size] |= 1U << lane % warp_size;
    column.twins[lane] = {value, taint};
}

void TwinRegisters::clear(std::span<const Slot> slots, const LaneMask& lanes) {
    for (const Slot slot : slots.first(empty() ? 0 : slots.size())) {
        if (Column& column = columns_[slot.index]; column.is_used) {
            uint32_t left = 0;
            for (size_t warp = 0; warp < lanes.size(); ++warp) {
                left |= column.lanes[warp] &= ~lanes[warp];
            }
            column.is_used = left != 0;
            used_ -= left == 0 ? 1 : 0;
        }
    }
}

void TwinRegisters::put_in(Batch& batch, std::span<const Slot> slots) const {
    for (const Slot slot : slots.first(empty() ? 0 : slots.size())) {
        const Column& column = columns_[slot.index];
        if (column.is_used) {
            batch.will_write(slot, true);
        }
        for (size_t warp = 0; column.is_used && warp < column.lanes.size(); ++warp) {
            for (uint32_t rest = column.lanes[warp]; rest != 0; rest &= rest - 1) {
                const size_t lane = warp * warp_size + std::countr_zero(rest);
                slot.is_wide ? void(batch[Wide{slot.index}][lane] = column.twins[lane].value)
                             : void(batch[Word{slot.index}][lane] = column.twins[lane].value);
            }
        }
    }
}

}  // namespace assay::model::hazards
