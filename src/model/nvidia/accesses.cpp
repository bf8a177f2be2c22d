#include "model/nvidia/accesses.hpp"

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "model/core/atomics.hpp"
#include "support/fail.hpp"

namespace assay::model::nvidia {
namespace {

template <typename Stored, bool stores, bool is_strong>
void transfer_lanes(Batch& batch, Space space, const uint64_t* addresses, std::span<const Slot> data) {
    using Held = std::conditional_t<sizeof(Stored) == sizeof(uint64_t), uint64_t, uint32_t>;
    bool is_first_look = is_strong && !stores;
    batch.for_each_lane([&](size_t lane) {
        if (std::exchange(is_first_look, false)) {
            batch.note_strong_read(addresses[lane]);
        }
        std::byte* memory = batch.memory().reach(space, lane, addresses[lane], data.size() * sizeof(Stored),
                                                 stores ? Access::write : Access::read);
        for (const Slot element : data) {
            Held& held = batch[Lanes<Held>{element.index}][lane];
            if (stores && is_strong) {
                store_releasing(memory, static_cast<Stored>(held));
            } else if (stores) {
                store(memory, static_cast<Stored>(held));
            } else {
                held = is_strong ? load_acquiring<Stored>(memory) : load<Stored>(memory);
            }
            memory += sizeof(Stored);
        }
    });
}

bool overwrites(Atomic atomic) {
    return atomic.update == op::Update::replace || atomic.update == op::Update::replace_if_equal;
}

/// `updated(old, b, c, is_global)` gives a cell's new value.
template <typename Cell, typename Updated>
Action atomic_action(Atomic atomic, Wide address, const std::vector<Wide>& operands, Wide second_operand,
                     const std::vector<Wide>& old_values, Updated updated) {
    return [=](Batch& batch) {
        Atomics atomics(batch, atomic.space);
        batch.for_each_lane([&](size_t lane) {
            const uint64_t where = batch[address][lane];
            const bool is_global = atomics.is_global(where);
            std::byte* memory =
                batch.memory().reach(atomic.space, lane, where, operands.size() * sizeof(Cell), Access::update);
            for (size_t index = 0; index < operands.size(); ++index, memory += sizeof(Cell)) {
                const auto b = static_cast<Cell>(batch[operands[index]][lane]);
                const auto c = static_cast<Cell>(batch[second_operand][lane]);
                batch[old_values[index]][lane] = atomics.apply<Cell>(
                    where, memory, [&](Cell old) { return static_cast<Cell>(updated(old, b, c, is_global)); });
            }
        });
        if (atomic.gives_old_values) {
            atomics.note_any_wait();
        }
        // The holder of a lock should go on before the batch gives way for those that still spin.
        if (atomic.gives_old_values && overwrites(atomic) && atomic.space != Space::shared) {
            batch.pacer().note_failed_test();
        }
    };
}

template <typename Cell, const FloatFormat& format>
auto update_of_halves(op::Update update) {
    return [update](Cell old, Cell b, Cell, bool) __attribute__((flatten)) {
        uint32_t cell = 0;
        for (unsigned first = 0; first < 8 * sizeof(Cell); first += 16) {
            cell |=
                op::updated_half<format>(update, bit_field<uint32_t>(old, first, 16), bit_field<uint32_t>(b, first, 16))
                << first;
        }
        return cell;
    };
}

/// Where a kernel reads the old values of integers, it expects any order.
bool depends_on_order(Atomic atomic) {
    const bool rounds = info(atomic.type).kind == ValueKind::floating && atomic.update == op::Update::add;
    return (atomic.space == Space::global || atomic.space == Space::generic) &&
           (rounds || (overwrites(atomic) && !atomic.gives_old_values));
}

}  // namespace

void add_transfer(StepBuilder& builder, Transfer transfer, Wide address, const std::vector<Slot>& data) {
    const auto run = with_word_type(transfer.element_bytes, [&]<typename Stored>(Stored) {
        if (transfer.access == Access::write) {
            return transfer.is_strong ? &transfer_lanes<Stored, true, true> : &transfer_lanes<Stored, true, false>;
        }
        return transfer.is_strong ? &transfer_lanes<Stored, false, true> : &transfer_lanes<Stored, false, false>;
    });
    builder.add([=](Batch& batch) { run(batch, transfer.space, batch[address], data); });
}

void add_copy_to_shared(StepBuilder& builder, uint64_t size, Wide to, Wide from, Word source_size) {
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            const uint64_t address = batch[from][lane];
            const uint32_t present = batch[source_size][lane];
            if (present > size || (present != 0 && address % size != 0)) {
                fault(
                    "{} copies {} of {} bytes from address {:#x}; the source must be no longer than the copy, and "
                    "aligned to it",
                    batch.describe(lane), present, size, address);
            }
            std::byte* target = batch.memory().reach(Space::shared, lane, batch[to][lane], size, Access::write);
            std::fill_n(target, size, std::byte{});
            if (present != 0) {
                std::copy_n(batch.memory().reach(Space::global, lane, address, present, Access::read, 1), present,
                            target);
            }
        });
    });
}

std::vector<Wide> add_atomic(StepBuilder& builder, Atomic atomic, Wide address, const std::vector<Wide>& operands,
                             Wide second_operand) {
    std::vector<Wide> old_values(operands.size());
    builder.step().needs_turn |= depends_on_order(atomic);
    std::ranges::generate(old_values, [&] { return builder.temporary<uint64_t>(); });
    const auto add = [&]<typename Cell>(Cell, auto updated) {
        builder.add(atomic_action<Cell>(atomic, address, operands, second_operand, old_values, updated));
    };
    switch (atomic.type) {
        case ValueType::f16: add(uint16_t{}, update_of_halves<uint16_t, f16_format>(atomic.update)); break;
        case ValueType::bf16: add(uint16_t{}, update_of_halves<uint16_t, bf16_format>(atomic.update)); break;
        case ValueType::f16x2: add(uint32_t{}, update_of_halves<uint32_t, f16_format>(atomic.update)); break;
        case ValueType::bf16x2: add(uint32_t{}, update_of_halves<uint32_t, bf16_format>(atomic.update)); break;
        case ValueType::f32:
            add(uint32_t{}, [](uint32_t old, uint32_t b, uint32_t, bool is_global) {
                return op::memory_sum_f32(is_global, old, b);
            });
            break;
        case ValueType::f64:
            add(uint64_t{}, [](uint64_t old, uint64_t b, uint64_t, bool is_global) {
                return op::memory_sum_f64(is_global, old, b);
            });
            break;
        default: {
            const auto updated = [update = atomic.update, format = op::IntegerFormat::of(atomic.type)](
                                     uint64_t old, uint64_t b, uint64_t c, bool) {
                return op::updated_integer(update, format, old, b, c);
            };
            with_word_type(info(atomic.type).bytes(), [&](auto cell) { add(cell, updated); });
        }
    }
    return old_values;
}

}  // namespace assay::model::nvidia
