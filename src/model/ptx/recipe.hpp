#pragma once

#include <vector>

#include "model/core/step_builder.hpp"
#include "model/ptx/storage.hpp"

namespace assay::model {

/// Builds the step of one PTX instruction, and reads and writes its operands.
class Recipe : public StepBuilder {
public:
    Recipe(Storage& storage, const ptx::Operation& operation, Step& step)
        : StepBuilder(storage.slots(), step), storage_(storage), operation_(operation) {}

    [[nodiscard]] const ptx::Form& form() const { return *operation_.form; }
    [[nodiscard]] const ptx::Operation& operation() const { return operation_; }
    [[nodiscard]] size_t operands() const { return operation_.operands.size(); }
    [[nodiscard]] const ptx::Operand& operand(size_t index) const { return operation_.operands.at(index); }
    [[nodiscard]] Storage& storage() const { return storage_; }

    /// The bits of a value's type, zero-extended, with its offset or '!' applied.
    template <typename Value>
    Term<Value> read(const ptx::Value& value);

    template <typename Value = uint32_t>
    Term<Value> read(size_t index) {
        return read<Value>(operand(index).front());
    }

    /// The same, but sign-extended if the operand's type is signed.
    template <typename Value = uint32_t>
    Term<Value> read_extended(size_t index);

    /// Cuts the result to the value's type, and extends it by that type's signedness to fill the register.
    template <typename Value>
    void write(const ptx::Value& value, Lanes<Value> result);

    template <typename Value>
    void write(size_t index, Lanes<Value> result) {
        write(operand(index).front(), result);
    }

    /// The predicate of an operand written "d|p", if it has one.
    void write_paired_predicate(Word result);

    // For an operand that is a vector.
    std::vector<Slot> read_all(size_t index, bool as_wide);
    std::vector<Slot> temporaries_for(size_t index, bool are_wide);
    void write_all(size_t index, const std::vector<Slot>& results);

private:
    Storage& storage_;
    const ptx::Operation& operation_;
};

}  // namespace assay::model
