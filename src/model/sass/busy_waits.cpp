#include "model/sass/busy_waits.hpp"

#include <algorithm>
#include <optional>

namespace assay::model::sm90 {
namespace {

bool polls(const sass::Instruction& instruction, const Step& step) {
    const std::string_view operation = instruction.operation;
    if (operation == "ATOM" || operation == "ATOMG") {
        return !step.needs_turn && !instruction.operands[1].is_fixed();
    }
    return (operation == "LD" || operation == "LDG") && instruction.has("STRONG") && instruction.has("GPU");
}

bool stores(const sass::Instruction& instruction) {
    constexpr std::string_view operations[] = {"ST", "STG", "STS", "STL", "REDG", "ATOMS"};
    return std::ranges::count(operations, instruction.operation) != 0;
}

}  // namespace

bool may_wait_unseen(std::span<const sass::Instruction> instructions, std::span<const Step> steps) {
    std::optional<size_t> last_poll;
    std::optional<size_t> last_store;
    for (size_t index = 0; index < instructions.size(); ++index) {
        const Step& step = steps[index];
        last_poll = polls(instructions[index], step) ? index : last_poll;
        last_store = stores(instructions[index]) && !step.needs_turn ? index : last_store;
        if (step.flow == Step::Flow::branch && last_poll >= step.target && last_store >= step.target) {
            return true;
        }
    }
    return false;
}

}  // namespace assay::model::sm90
