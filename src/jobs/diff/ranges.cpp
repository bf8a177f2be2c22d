#include "jobs/diff/ranges.hpp"

#include <algorithm>
#include <bit>

namespace assay {
namespace {

std::vector<ValueOrder> orders_of(const std::vector<Column>& inputs) {
    std::vector<ValueOrder> orders;
    orders.reserve(inputs.size());
    for (const Column& input : inputs) {
        orders.emplace_back(info(input.type).elements == 1 ? input.type : ValueType::b64);
    }
    return orders;
}

}  // namespace

InputCells::InputCells(const std::vector<Column>& inputs, size_t key, uint64_t lowest_rank, unsigned shift)
    : orders_(orders_of(inputs)), key_(key), lowest_rank_(lowest_rank), shift_(shift) {}

InputCells::InputCells(const std::vector<Column>& inputs, const Sweep* sweep) : orders_(orders_of(inputs)) {
    uint64_t width = low_bits(info(inputs.front().type).bits);
    if (sweep != nullptr) {
        const auto varies = [](const Axis& axis) { return axis.last_digit != 0; };
        key_ = (std::ranges::find_if(sweep->axes(), varies) - sweep->axes().begin()) % inputs.size();
        const Axis& axis = sweep->axes()[key_];
        const bool is_range = axis.kind == Axis::Kind::range;
        lowest_rank_ = is_range ? axis.first_rank : 0;
        width = is_range ? axis.last_digit : low_bits(info(axis.type).bits);
        is_in_order_ =
            !sweep->is_random() && axis.kind != Axis::Kind::list && std::ranges::count_if(sweep->axes(), varies) == 1;
    }
    shift_ = std::bit_width(width / count);
}

std::optional<size_t> InputCells::common_cell(const Rows& inputs, size_t first, size_t rows) const {
    const size_t cell = cell_of(inputs.get(first, key_));
    return is_in_order_ && cell == cell_of(inputs.get(first + rows - 1, key_)) ? std::optional(cell) : std::nullopt;
}

void RangeMap::note(const Rows& inputs, size_t row, const DiffExample& difference, uint64_t count) {
    const uint64_t key_bits = inputs.get(row, cells.key());
    const Key key(cells.cell_of(key_bits), difference.kind);
    DiffRange*& open = open_[key];
    DiffRange& group = *(open = open == nullptr ? &groups[key] : open);
    const auto take = [&](DiffExample& witness) {
        witness.index = difference.index;
        witness.kind = difference.kind;
        witness.ulp = difference.ulp;
        witness.a.clear();
    };
    const bool is_first = group.count == 0;
    group.count += count;
    for (size_t input = 0; input < inputs.columns().size(); ++input) {
        const uint64_t bits = inputs.get(row, input);
        SweepOptions::Range& bounds =
            is_first ? group.bounds.emplace_back(SweepOptions::Range{bits, bits}) : group.bounds[input];
        const uint64_t rank = cells.rank(input, bits);
        const bool is_lower = is_first || rank < cells.rank(input, bounds.low);
        const bool is_no_lower = rank >= cells.rank(input, bounds.high);
        bounds = {is_lower ? bits : bounds.low, is_no_lower ? bits : bounds.high};
        if (input == cells.key() && is_lower) {
            take(group.lowest);
        }
        if (input == cells.key() && is_no_lower) {
            take(group.highest);
        }
    }
    if (is_first || std::pair(difference.ulp, group.worst.index) > std::pair(group.worst.ulp, difference.index)) {
        take(group.worst);
    }
}

void RangeMap::complete(const std::function<void(DiffExample&)>& add_values) {
    for (const auto& [key, group] : open_) {
        for (DiffExample* witness : {&group->lowest, &group->highest, &group->worst}) {
            if (witness->a.empty()) {
                add_values(*witness);
            }
        }
    }
    open_.clear();
}

void RangeMap::note_tried(const Rows& inputs) {
    if (cells.is_in_order()) {
        tried.set();
        return;
    }
    with_word_type(info(inputs.columns()[cells.key()].type).bytes(), [&]<typename Word>(Word) {
        for (const Word bits : inputs.as<Word>(cells.key())) {
            tried[cells.cell_of(bits)] = true;
        }
    });
}

void RangeMap::join(DiffRange& into, const DiffRange& other) const {
    if (into.count == 0) {
        into = other;
        return;
    }
    into.count += other.count;
    for (size_t input = 0; input < into.bounds.size(); ++input) {
        const auto rank = [&](uint64_t bits) { return cells.rank(input, bits); };
        into.bounds[input] = {std::ranges::min(into.bounds[input].low, other.bounds[input].low, {}, rank),
                              std::ranges::max(into.bounds[input].high, other.bounds[input].high, {}, rank)};
    }
    const auto place = [&](const DiffExample& witness) {
        return std::pair(cells.rank(cells.key(), witness.inputs[cells.key()]), witness.index);
    };
    into.lowest = std::ranges::min(into.lowest, other.lowest, {}, place);
    into.highest = std::ranges::max(into.highest, other.highest, {}, place);
    into.worst = std::ranges::max(into.worst, other.worst, {},
                                  [](const DiffExample& witness) { return std::pair(witness.ulp, ~witness.index); });
}

void RangeMap::add(const RangeMap& other) {
    for (const auto& [key, group] : other.groups) {
        join(groups[key], group);
    }
    tried |= other.tried;
}

std::vector<DiffRange> RangeMap::ranges() const {
    std::vector<DiffRange> result;
    std::array<std::optional<size_t>, difference_classes> growing;
    for (size_t cell = 0; cell < InputCells::count; ++cell) {
        for (size_t kind = 0; tried[cell] && kind < difference_classes; ++kind) {
            const auto group = groups.find({cell, static_cast<DifferenceClass>(kind)});
            if (group == groups.end()) {
                growing[kind].reset();
                continue;
            }
            if (!growing[kind]) {
                growing[kind] = result.size();
                result.emplace_back();
            }
            join(result[*growing[kind]], group->second);
        }
    }
    return result;
}

}  // namespace assay
