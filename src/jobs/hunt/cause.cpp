#include "jobs/hunt/cause.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::hunt {

/// A fault mostly lies in what the compiler assumes of one result, whatever then reads it. So a cause is the first
/// instruction, with its width. A magnitude is made of a negation, and counts as one.
std::string cause_of(const Case& shrunk) {
    const auto has_form = [](const Program::Value& value) { return value.form != nullptr; };
    const PlainForm& first = *std::ranges::find_if(shrunk.program.values, has_form)->form;
    return fmt::format("{} {} {}{}", first.opcode == "abs" ? "neg" : first.opcode, info(first.result).bits,
                       info(first.result).kind == ValueKind::floating,
                       shrunk.program.instruction_count() == 1 ? " alone" : "");
}

}  // namespace assay::hunt
