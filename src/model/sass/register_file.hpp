#pragma once

#include <map>
#include <optional>
#include <utility>

#include <memory>
#include "lang/sass/instruction.hpp"
#include "model/core/slots.hpp"
#include "model/nvidia/special_registers.hpp"
#include "model/sass/kernel_code.hpp"

namespace assay::model::sm90 {

/// The slots of a kernel's registers and constants. Each is made when an instruction first names it.
///
/// Every thread has uniform registers of its own. The compiler reads one only where all the ways there have given it
/// the same value, so the copies agree wherever that matters.
class RegisterFile {
public:
    RegisterFile(Program& program, const KernelCode& kernel) : code(kernel), slots(program), program_(program) {}

    Word named(sass::Operand::Kind kind, unsigned number);
    Word special(nvidia::SpecialRegister which, size_t axis = 0);

    /// Four bytes of a bank, at a multiple of four.
    Word constant(unsigned bank, uint64_t offset);

    const KernelCode& code;
    const std::shared_ptr<const std::vector<KernelCode::Part>> parts =
        std::make_shared<std::vector<KernelCode::Part>>(code.parts);  ///< For steps to keep.
    Slots slots;
    const Slot linear_address = slots.add(true);  ///< It is never spelled out.
    uint16_t used_barriers = 0;                   ///< A bit for each convergence barrier in the code.
    bool has_warp_synchronisation = false;
    bool swaps_words = false;  ///< The code has a compare-and-swap that may be of global memory.

    /// Between some instructions, warp operations are among a team, and not among the active threads.
    enum class TeamUse : uint8_t { none, until_next_branch, until_end_of_collective } team_use = TeamUse::none;

private:
    Program& program_;
    std::map<std::pair<sass::Operand::Kind, unsigned>, Word> named_;
    std::map<std::pair<nvidia::SpecialRegister, size_t>, Word> specials_;
    std::map<std::pair<unsigned, uint64_t>, Word> constants_;
};

}  // namespace assay::model::sm90
