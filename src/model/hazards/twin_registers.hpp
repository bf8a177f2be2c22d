#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/core/batch.hpp"

namespace assay::model::hazards {

/// Where a value that was never written came in, and what has become of it.
struct Taint {
    uint32_t origin = 0;  ///< The step that read it.
    bool is_computed = false;
};

/// A slot's value in one lane.
uint64_t value_in(const Batch& batch, Slot slot, size_t lane);

/// Copies of some slots, to put back.
class SavedSlots {
public:
    void save(Batch& batch, std::span<const Slot> slots);
    void restore(Batch& batch) const;

    /// Of the slot at that place in the list.
    [[nodiscard]] uint64_t value(size_t place, size_t lane) const;

private:
    std::span<const Slot> slots_;
    size_t stride_ = 0;
    std::vector<std::byte> bytes_;
    std::vector<std::optional<Linear>> linear_;
};

/// For each register that depends on memory that was never written, the other value that it would have had if that
/// memory had held other bytes.
class TwinRegisters {
public:
    void start(const Batch& batch);

    [[nodiscard]] bool empty() const { return used_ == 0; }

    /// Whether any of the slots has a twin: in any lane, or in one of those.
    [[nodiscard]] bool any_in(std::span<const Slot> slots) const;
    [[nodiscard]] bool any_in(std::span<const Slot> slots, const LaneMask& lanes) const;

    /// Of the slots in that lane. It is computed if any of them is.
    [[nodiscard]] std::optional<Taint> taint_of(std::span<const Slot> slots, size_t lane) const;

    void set(Slot slot, size_t lane, uint64_t value, Taint taint);
    void clear(std::span<const Slot> slots, const LaneMask& lanes);

    /// Writes the twins over the real values, which must be saved.
    void put_in(Batch& batch, std::span<const Slot> slots) const;

private:
    struct Twin {
        uint64_t value = 0;
        Taint taint;
    };

    struct Column {
        bool is_used = false;
        LaneMask lanes;
        std::vector<Twin> twins;
    };

    std::vector<Column> columns_;  // By slot, once there is any twin.
    size_t slots_ = 0;
    size_t lanes_ = 0;
    size_t used_ = 0;
};

}  // namespace assay::model::hazards
