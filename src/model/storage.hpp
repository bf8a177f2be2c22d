#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "isa/ptx/body.hpp"
#include "model/program.hpp"
#include "model/variables.hpp"

namespace assay::model {

/// Gives a program's registers, constants and variables their places, as its instructions ask for them.
class Storage {
public:
    /// The body's variables are the module's, then from `first_parameter` on the kernel's `parameters`, then its own.
    Storage(Program& program, ModuleVariables& variables, const ptx::Body& body, size_t first_parameter,
            size_t parameters);

    /// The slot of a register, constant, special register or variable's address; an offset is not included.
    Slot slot_of(const ptx::Value& value);

    Slot constant(uint64_t bits, bool is_wide);
    Word carry_flag();
    const Mailboxes& mailboxes();

    /// Temporaries last until `release_temporaries`. Reusing them keeps them in the processor's cache.
    Slot temporary(bool is_wide);
    void release_temporaries() { temporaries_in_use_ = {}; }

    [[nodiscard]] const ptx::Body& body() const { return body_; }

private:
    Slot new_slot(bool is_wide);
    Slot new_register(bool is_wide);
    void place_variables(size_t first_parameter, size_t parameters);
    uint64_t place(const ptx::Variable& variable, bool is_outside_kernels);

    Program& program_;
    ModuleVariables& variables_;
    const ptx::Body& body_;
    std::vector<std::optional<Slot>> registers_;
    std::vector<uint64_t> addresses_;
    std::map<std::pair<uint64_t, bool>, Slot> constants_;
    std::map<std::string, Slot> special_registers_;
    std::optional<Word> carry_flag_;
    std::array<std::vector<Slot>, 2> temporaries_;
    std::array<size_t, 2> temporaries_in_use_{};
};

}  // namespace assay::model
