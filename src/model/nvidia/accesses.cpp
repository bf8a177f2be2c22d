#include "model/nvidia/accesses.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "model/core/atomics.hpp"
#include "support/fail.hpp"

namespace assay::model::nvidia {
namespace {

template <typename Stored>
using Held = std::conditional_t<sizeof(Stored) == sizeof(uint64_t), uint64_t, uint32_t>;

/// Of a plain access by all the lanes of a warp.
template <typename Stored, bool stores>
[[gnu::noinline]] void transfer_element(const WarpAccess::Places& located, size_t first, size_t offset, bool is_dense,
                                        Held<Stored>* held) {
    WarpAccess::Places places = located;
    places.origin += offset;
    const auto move = [held](unsigned lane, std::byte* memory) {
        if constexpr (stores) {
            store(memory, static_cast<Stored>(held[lane]));
        } else {
            held[lane] = load<Stored>(memory);
        }
    };
    if (is_dense) {
        std::byte* const start = places.of(first);
        ASSAY_INDEPENDENT_LANES
#pragma GCC unroll 8
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            move(lane, start + lane * sizeof(Stored));
        }
    } else if (places.lane_stride == 0) {
        const uint32_t* const low = places.low + first;
#pragma GCC unroll 32
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            move(lane, places.at(low[lane]));
        }
    } else {
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            move(lane, places.of(first + lane));
        }
    }
}

template <typename Stored, bool stores, bool is_strong>
void transfer_lanes(Batch& batch, Space space, const LaneAddresses& addresses, std::span<const Slot> data) {
    const size_t bytes = data.size() * sizeof(Stored);
    const auto transfer_lane = [&](size_t lane, std::byte* memory) {
        for (const Slot element : data) {
            Held<Stored>& held = batch[Lanes<Held<Stored>>{element.index}][lane];
            if (stores && is_strong) {
                store_releasing(memory, static_cast<Stored>(held));
            } else if (stores) {
                store(memory, static_cast<Stored>(held));
            } else {
                held = is_strong ? load_acquiring<Stored>(memory) : load<Stored>(memory);
            }
            memory += sizeof(Stored);
        }
    };
    WarpAccess access(batch, addresses, space, stores ? Access::write : Access::read, bytes);
    bool is_first_look = is_strong && !stores;
    batch.for_each_warp([&](size_t first, uint32_t lanes) {
        if (std::exchange(is_first_look, false)) {
            batch.note_strong_read(addresses.at(batch, first + std::countr_zero(lanes)));
        }
        const WarpAccess::Places* const located = access.locate(first, lanes);
        if (is_strong || located == nullptr || lanes != whole_warp ||
            (located->overwritten != nullptr && !located->is_dense)) {
            return access.for_each_located(located, first, lanes, transfer_lane);
        }
        if (located->overwritten != nullptr) {
            std::memcpy(located->overwritten, located->of(first), warp_size * bytes);
        }
        for (size_t index = 0; index < data.size(); ++index) {
            transfer_element<Stored, stores>(*located, first, index * sizeof(Stored),
                                             located->is_dense && data.size() == 1,
                                             batch[Lanes<Held<Stored>>{data[index].index}] + first);
        }
    });
}

/// One warp's copies from global to shared memory. All its sources are reached before its targets.
struct CopyToShared {
    static constexpr size_t usual_size = 16;

    uint64_t size;
    LaneAddresses to;
    LaneAddresses from;
    Word source_size;

    /// The lanes that copy all `size` bytes.
    [[nodiscard]] uint32_t full_lanes(const Batch& batch, size_t first, uint32_t lanes) const {
        uint32_t full = 0;
        for (; lanes != 0; lanes &= lanes - 1) {
            const size_t lane = first + std::countr_zero(lanes);
            const uint64_t address = from.at(batch, lane);
            const uint32_t present = batch[source_size][lane];
            if (present > size || (present != 0 && (address & (size - 1)) != 0)) {
                fault(
                    "{} copies {} of {} bytes from address {:#x}; the source must be no longer than the copy, and "
                    "aligned to it",
                    batch.describe(lane), present, size, address);
            }
            full |= present == size ? lane_bits[lane - first] : 0;
        }
        return full;
    }

    void operator()(Batch& batch) const {
        WarpAccess reads(batch, from, Space::global, Access::read, size);
        WarpAccess writes(batch, to, Space::shared, Access::write, size);
        const uint32_t* const present = batch[source_size];
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            std::array<const std::byte*, warp_size> sources{};
            const uint32_t full = full_lanes(batch, first, lanes);
            reads.for_each(first, full, [&](size_t lane, const std::byte* memory) { sources[lane - first] = memory; });
            for (uint32_t rest = lanes & ~full; rest != 0; rest &= rest - 1) {
                if (const size_t lane = first + std::countr_zero(rest); present[lane] != 0) {
                    sources[lane - first] =
                        batch.memory().reach(Space::global, lane, from.at(batch, lane), present[lane], Access::read, 1);
                }
            }
            writes.for_each(first, lanes, [&](size_t lane, std::byte* target) {
                if (present[lane] == usual_size) {
                    std::memcpy(target, sources[lane - first], usual_size);
                } else {
                    std::fill(std::copy_n(sources[lane - first], present[lane], target), target + size, std::byte{});
                }
            });
        });
    }
};

bool overwrites(Atomic atomic) {
    return atomic.update == op::Update::replace || atomic.update == op::Update::replace_if_equal;
}

/// `updated(old, b, c, is_global)` gives a cell's new value.
template <typename Cell, typename Updated>
Action atomic_action(Atomic atomic, const LaneAddresses& addresses, const std::vector<Wide>& operands,
                     Wide second_operand, const std::vector<Wide>& old_values, Updated updated) {
    return [=](Batch& batch) {
        Atomics atomics(batch, atomic.space);
        WarpAccess access(batch, addresses, atomic.space, Access::update, operands.size() * sizeof(Cell));
        const uint64_t* const second = batch[second_operand];
        const auto update_lane = [&](size_t lane, std::byte* memory) {
            const uint64_t where = addresses.at(batch, lane);
            const bool is_global = atomics.is_global(where);
            for (size_t index = 0; index < operands.size(); ++index, memory += sizeof(Cell)) {
                const auto b = static_cast<Cell>(batch[operands[index]][lane]);
                const auto c = static_cast<Cell>(second[lane]);
                batch[old_values[index]][lane] = atomics.apply<Cell>(
                    where, memory, [&](Cell old) { return static_cast<Cell>(updated(old, b, c, is_global)); });
            }
        };
        // No other batch can reach shared memory.
        Cell changes = 0;
        const auto update_shared = [&changes, updated, second, first = batch[operands.front()],
                                    olds = batch[old_values.front()]](size_t lane, std::byte* memory) {
            const auto old = load<Cell>(memory);
            const auto now =
                static_cast<Cell>(updated(old, static_cast<Cell>(first[lane]), static_cast<Cell>(second[lane]), false));
            store(memory, now);
            olds[lane] = old;
            changes |= old ^ now;
        };
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            if (atomic.space == Space::shared && operands.size() == 1) {
                access.for_each(first, lanes, update_shared);
            } else {
                access.for_each(first, lanes, update_lane);
            }
        });
        if (changes != 0) {
            batch.memory().note_change(Space::shared);
        }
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

void add_transfer(StepBuilder& builder, Transfer transfer, const LaneAddresses& addresses,
                  const std::vector<Slot>& data) {
    const auto run = with_word_type(transfer.element_bytes, [&]<typename Stored>(Stored) {
        if (transfer.access == Access::write) {
            return transfer.is_strong ? &transfer_lanes<Stored, true, true> : &transfer_lanes<Stored, true, false>;
        }
        return transfer.is_strong ? &transfer_lanes<Stored, false, true> : &transfer_lanes<Stored, false, false>;
    });
    builder.add([=](Batch& batch) { run(batch, transfer.space, addresses, data); });
}

void add_copy_to_shared(StepBuilder& builder, uint64_t size, const LaneAddresses& to, const LaneAddresses& from,
                        Word source_size) {
    builder.add(CopyToShared{size, to, from, source_size});
}

std::vector<Wide> add_atomic(StepBuilder& builder, Atomic atomic, const LaneAddresses& addresses,
                             const std::vector<Wide>& operands, Wide second_operand) {
    std::vector<Wide> old_values(operands.size());
    builder.step().needs_turn |= depends_on_order(atomic);
    std::ranges::generate(old_values, [&] { return builder.temporary<uint64_t>(); });
    const auto add = [&]<typename Cell>(Cell, auto updated) {
        builder.add(atomic_action<Cell>(atomic, addresses, operands, second_operand, old_values, updated));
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
            if (atomic.update == op::Update::add && info(atomic.type).bits == 32) {
                add(uint32_t{}, [](uint32_t old, uint32_t b, uint32_t, bool) { return old + b; });
                break;
            }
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
