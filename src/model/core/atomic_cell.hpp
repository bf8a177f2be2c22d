#pragma once

// Memory that other threads of the host may use at the same time, in this launch or another.

#include <atomic>
#include <mutex>

#include "support/bits.hpp"

namespace assay::model {

/// A caller's buffer need not be aligned on the host. Such cells take turns by one lock.
inline std::mutex misaligned_cells;

template <typename Cell>
bool is_aligned(const std::byte* memory) {
    return reinterpret_cast<uintptr_t>(memory) % sizeof(Cell) == 0;
}

template <typename Cell>
Cell load_acquiring(std::byte* memory) {
    return is_aligned<Cell>(memory) ? std::atomic_ref(*reinterpret_cast<Cell*>(memory)).load(std::memory_order_acquire)
                                    : load<Cell>(memory);
}

template <typename Cell>
void store_releasing(std::byte* memory, Cell value) {
    if (is_aligned<Cell>(memory)) {
        std::atomic_ref(*reinterpret_cast<Cell*>(memory)).store(value, std::memory_order_release);
    } else {
        store(memory, value);
    }
}

template <typename Cell>
struct Exchange {
    Cell before;
    Cell after;
};

/// Replaces the cell with `update(cell)` in one step, so no store by another thread is lost.
template <typename Cell, typename Update>
Exchange<Cell> update_atomically(std::byte* memory, const Update& update) {
    if (!is_aligned<Cell>(memory)) {
        const std::lock_guard lock(misaligned_cells);
        const Exchange<Cell> exchange{load<Cell>(memory), update(load<Cell>(memory))};
        if (exchange.after != exchange.before) {
            store(memory, exchange.after);
        }
        return exchange;
    }
    const std::atomic_ref cell(*reinterpret_cast<Cell*>(memory));
    for (Cell before = cell.load();;) {
        if (const Cell after = update(before); cell.compare_exchange_weak(before, after)) {
            return {before, after};
        }
    }
}

}  // namespace assay::model
