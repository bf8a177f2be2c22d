#pragma once

#include <utility>
#include "model/core/atomic_cell.hpp"
#include "model/core/batch.hpp"

namespace assay::model {

/// The atomics of one step. Lanes that touch one address take turns by rising number; a GPU promises no order.
class Atomics {
public:
    Atomics(Batch& batch, Space space) : batch_(batch), space_(space) {}

    [[nodiscard]] bool is_global(uint64_t address) const {
        return (space_ == Space::generic ? batch_.program().memory.space_at(address) : space_) == Space::global;
    }

    /// Replaces the cell with `update(cell)`, and returns what it held. `memory` is what the batch reaches at
    /// `address`.
    template <typename Cell, typename Update>
    Cell apply(uint64_t address, std::byte* memory, const Update& update) {
        if (!is_global(address)) {
            const auto old = load<Cell>(memory);  // No other batch can reach it.
            store<Cell>(memory, update(old));
            note_any_change(old != load<Cell>(memory), Space::shared);
            return old;
        }
        const Exchange<Cell> exchange = update_atomically<Cell>(memory, update);
        note_any_change(exchange.after != exchange.before, Space::global);
        first_address_ = std::exchange(has_begun_, true) ? first_address_ : address;
        return exchange.before;
    }

    /// Call it last, if the old values are used: asking again and again for one that stays the same is waiting.
    void note_any_wait() const {
        batch_.memory().visits().note_synchronisation();
        if (has_begun_ && !has_changed_) {
            batch_.pacer().note_look_at(first_address_);
        }
    }

private:
    void note_any_change(bool has_changed, Space space) {
        if (has_changed && !std::exchange(has_changed_, true)) {
            batch_.memory().note_change(space);
        }
    }

    Batch& batch_;
    Space space_;
    uint64_t first_address_ = 0;
    bool has_begun_ = false;
    bool has_changed_ = false;
};

}  // namespace assay::model
