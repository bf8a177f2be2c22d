#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lang/ptx/body.hpp"
#include "model/core/slots.hpp"
#include "model/ptx/variables.hpp"

namespace assay::model {

/// The bytes that a kernel's own variables take.
struct KernelSizes {
    uint64_t arguments = 0;
    uint64_t shared = 0;
    uint64_t local = 0;
};

/// Gives a kernel's registers and variables their places, as its instructions ask for them.
class Storage {
public:
    /// The body's variables are the module's, then from `first_parameter` on the kernel's `parameters`, then its own.
    Storage(Program& program, ModuleVariables& variables, const ptx::Body& body, size_t first_parameter,
            size_t parameters);

    /// The slot of a register, constant, special register or variable's address; an offset is not included.
    Slot slot_of(const ptx::Value& value);
    Word carry_flag();

    [[nodiscard]] Slots& slots() { return slots_; }
    [[nodiscard]] const ptx::Body& body() const { return body_; }
    [[nodiscard]] uint64_t address_of(size_t variable) const { return addresses_[variable]; }
    [[nodiscard]] const KernelSizes& sizes() const { return sizes_; }

private:
    void place_variables(size_t first_parameter, size_t parameters);
    uint64_t place(const ptx::Variable& variable, bool is_outside_kernels);
    Slot own_shared_address(uint64_t offset, bool is_wide);

    Program& program_;
    Slots slots_{program_};
    KernelSizes sizes_;
    ModuleVariables& variables_;
    const ptx::Body& body_;
    std::vector<std::optional<Slot>> registers_;
    std::vector<uint64_t> addresses_;
    std::map<std::string, Slot> special_registers_;
    std::map<std::pair<uint64_t, bool>, Slot> shared_addresses_;
    std::optional<Word> carry_flag_;
};

}  // namespace assay::model
