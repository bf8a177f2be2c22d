#include "model/bulk/reduction.hpp"

#include <algorithm>

#include "model/core/atomics.hpp"
#include "support/fail.hpp"

namespace assay::model::bulk {
namespace {

using op::Update;

/// As in the PTX manual.
bool is_offered(Reduction reduction) {
    const auto is_among = [&](std::initializer_list<ValueType> types) {
        return std::ranges::count(types, reduction.type) != 0;
    };
    using enum ValueType;
    switch (reduction.update) {
        case Update::add: return is_among({u32, s32, u64, f16, bf16, f32, f64});
        case Update::least:
        case Update::greatest: return is_among({u32, s32, u64, s64, f16, bf16});
        case Update::count_up:
        case Update::count_down: return is_among({u32});
        default: return is_among({u32, s32, u64, s64});
    }
}

uint64_t updated_float(Reduction reduction, uint64_t old, uint64_t value) {
    switch (reduction.type) {
        case ValueType::f16: return op::updated_half<f16_format>(reduction.update, old, value);
        case ValueType::bf16: return op::updated_half<bf16_format>(reduction.update, old, value);
        case ValueType::f32: return op::memory_sum_f32(false, old, value);
        default: return op::memory_sum_f64(false, old, value);
    }
}

uint64_t updated(Reduction reduction, uint64_t old, uint64_t value) {
    if (info(reduction.type).kind != ValueKind::floating) {
        return op::updated_integer(reduction.update, op::IntegerFormat::of(reduction.type), old, value, 0);
    }
    const FloatFormat format = float_format(reduction.type);
    const uint64_t result = updated_float(reduction, old, value);
    const auto is_open = [&](uint64_t bits) {
        return format.is_nan(bits) || (format == f32_format && op::f32_masks.flushed(bits) != bits);
    };
    const bool picks_a_zero = reduction.update != Update::add && old != value && format.magnitude(old | value) == 0;
    if (picks_a_zero || std::ranges::any_of(std::array{old, value, result}, is_open)) {
        unsupported(
            "the model does not know what a bulk reduction makes of the floats {:#x} and {:#x}; run it on a GPU", old,
            value);
    }
    return result;
}

}  // namespace

void reduce(Batch& batch, Reduction reduction, uint64_t address, std::byte* target, std::span<const std::byte> source) {
    if (!is_offered(reduction)) {
        unsupported("the model lacks that bulk reduction for {}; run it on a GPU", info(reduction.type).name);
    }
    Atomics atomics(batch, Space::global);
    with_word_type(info(reduction.type).bytes(), [&]<typename Cell>(Cell) {
        for (size_t offset = 0; offset < source.size(); offset += sizeof(Cell)) {
            const auto value = load<Cell>(&source[offset]);
            atomics.apply<Cell>(address + offset, target + offset,
                                [&](Cell old) { return static_cast<Cell>(updated(reduction, old, value)); });
        }
    });
}

}  // namespace assay::model::bulk
