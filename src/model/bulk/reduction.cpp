#include "model/bulk/reduction.hpp"

#include <algorithm>

#include "model/core/atomics.hpp"
#include "support/fail.hpp"

namespace assay::model::bulk {
namespace {

using op::Update;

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
        default: return is_among({u32, s32, u64});
    }
}

uint64_t updated(Reduction reduction, uint64_t old, uint64_t value) {
    switch (reduction.type) {
        case ValueType::f16: return op::updated_half<f16_format>(reduction.update, old, value);
        case ValueType::bf16: return op::updated_half<bf16_format>(reduction.update, old, value);
        case ValueType::f32: return op::memory_sum_f32(reduction.flushes, old, value);
        case ValueType::f64: return op::memory_sum_f64(true, old, value);
        default: return op::updated_integer(reduction.update, op::IntegerFormat::of(reduction.type), old, value, 0);
    }
}

}  // namespace

void require_offered(Reduction reduction) {
    if (!is_offered(reduction)) {
        fail(Status::illegal_instruction, "the chip has no such reduction for {}", info(reduction.type).name);
    }
}

void reduce(Batch& batch, Reduction reduction, Space space, uint64_t address, std::byte* target,
            std::span<const std::byte> source) {
    require_offered(reduction);
    Atomics atomics(batch, space);
    with_word_type(info(reduction.type).bytes(), [&]<typename Cell>(Cell) {
        for (size_t offset = 0; offset < source.size(); offset += sizeof(Cell)) {
            const auto value = load<Cell>(&source[offset]);
            atomics.apply<Cell>(address + offset, target + offset,
                                [&](Cell old) { return static_cast<Cell>(updated(reduction, old, value)); });
        }
    });
}

}  // namespace assay::model::bulk
