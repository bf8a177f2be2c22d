#pragma once

#include "assay/value_type.hpp"
#include "lang/amdgpu/instruction.hpp"

namespace assay::amdgpu {

/// What an instruction does with a register, by its name and the place of the operand.
struct RegisterUse {
    Operand operand;
    bool is_written = false;
    ValueType type = ValueType::b32;  ///< pred for a mask with a bit for each lane.
};

/// The reads come first. An implicit vcc is among them.
std::vector<RegisterUse> register_uses(const Instruction& instruction);

/// Whether it computes for each lane alone, or does nothing that a result could show.
bool stays_in_lane(const Instruction& instruction);

}  // namespace assay::amdgpu
