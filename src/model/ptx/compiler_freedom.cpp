#include "model/ptx/compiler_freedom.hpp"

#include "number/float_format.hpp"

namespace assay::model {
namespace {

constexpr std::string_view may_drop =
    "the compiler may drop this as having no effect, so a GPU may answer differently for a NaN; -d model shows how";

/// `negations` says for each register whether it was last written by a `neg`.
bool does_nothing(const ptx::Operation& operation, const std::vector<bool>& negations) {
    const ptx::Form& form = *operation.form;
    const ptx::Value& a = operation.operands[1].front();
    const ptx::Value& b = operation.operands.back().front();
    const auto is_one = [&](const ptx::Value& value) {
        return value.kind == ptx::Value::Kind::constant && value.bits == float_format(form.type()).one();
    };
    if (form.opcode == "mul") {
        return form.which({"rn", "rz", "rm", "rp"}).empty() && (is_one(a) || is_one(b));
    }
    if (a.kind != ptx::Value::Kind::reg) {
        return false;
    }
    return form.opcode == "neg"
               ? negations[a.index]
               : (form.opcode == "min" || form.opcode == "max") && b.kind == a.kind && b.index == a.index;
}

}  // namespace

std::vector<std::string_view> find_compiler_freedom(const ptx::Body& body) {
    std::vector<bool> negations(body.registers.size());
    std::vector<std::string_view> warnings;
    for (const ptx::Operation& operation : body.operations) {
        const bool is_float = operation.form->family() == ptx::Family::floating;
        warnings.push_back(is_float && does_nothing(operation, negations) ? may_drop : "");
        for (const ptx::Operand& operand : operation.operands) {
            for (const ptx::Value& value : operand) {
                if (value.written && value.kind == ptx::Value::Kind::reg) {
                    negations[value.index] = operation.form->opcode == "neg";
                }
            }
        }
    }
    return warnings;
}

}  // namespace assay::model
