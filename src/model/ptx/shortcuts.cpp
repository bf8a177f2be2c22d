#include "model/ptx/shortcuts.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "model/core/shortcuts.hpp"
#include "model/ptx/modifiers.hpp"

namespace assay::model {
namespace {

LinearSource linear_source(Recipe& recipe, size_t index) {
    const ptx::Value& value = recipe.operand(index).front();
    return {recipe.storage().slot_of(value), value.kind == ptx::Value::Kind::constant ? 0 : value.bits,
            info(value.type).kind == ValueKind::signed_integer};
}

/// Whether every operand is a whole register, constant or symbol, and an integer of 32 or 64 bits.
bool has_plain_operands(const Recipe& recipe) {
    return std::ranges::all_of(recipe.operation().operands, [&](const ptx::Operand& operand) {
        const ptx::Value& value = operand.front();
        const TypeInfo& type = info(value.type);
        const bool fills_register =
            value.kind != ptx::Value::Kind::reg || recipe.storage().body().registers[value.index].bits == type.bits;
        const bool is_long_integer = type.kind != ValueKind::floating && type.elements == 1 && type.bits >= 32;
        return operand.size() == 1 && value.kind != ptx::Value::Kind::sink && fills_register && is_long_integer;
    });
}

std::optional<LinearOperation> linear_operation_of(const ptx::Form& form) {
    const bool is_bare = form.modifiers.empty();
    if ((is_bare && (form.opcode == "mov" || form.opcode == "cvt")) || (form.opcode == "cvta" && form.has("global"))) {
        return LinearOperation::copy;
    }
    if (is_bare && form.opcode == "add") {
        return LinearOperation::sum;
    }
    const bool is_product = form.modifiers.size() == 1 && (form.has("lo") || form.has("wide"));
    return is_product && (form.opcode == "mul" || form.opcode == "mad") ? std::optional(LinearOperation::multiply_add)
                                                                        : std::nullopt;
}

/// The lanes' width must be that which memory's elements are held in, and no sign may need extending.
bool is_plain_access(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const Space space = memory_space(form);
    const ptx::Operand& data = recipe.operand(form.opcode == "ld" ? 0 : 1);
    const TypeInfo& type = info(form.type());
    return (space == Space::global || space == Space::parameter) && !is_strong_access(form) && data.size() == 1 &&
           (data.front().kind == ptx::Value::Kind::constant || data.front().bits == 0) &&
           recipe.storage().slot_of(data.front()).is_wide == (type.bits == 64) &&
           (type.kind != ValueKind::signed_integer || type.bits >= 32);
}

}  // namespace

void add_shortcut(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.family() == ptx::Family::wide || form.family() == ptx::Family::bulk) {
        return;
    }
    const bool loads = form.opcode == "ld";
    if ((loads || form.opcode == "st") && is_plain_access(recipe)) {
        add_access_shortcut(recipe.step(), memory_space(form), loads ? Access::read : Access::write,
                            info(form.type()).bytes(), linear_source(recipe, loads ? 1 : 0),
                            linear_source(recipe, loads ? 0 : 1).slot);
    } else if (const std::optional<LinearOperation> operation = linear_operation_of(form);
               operation && has_plain_operands(recipe)) {
        std::vector<LinearSource> sources;
        for (size_t index = 1; index < recipe.operands(); ++index) {
            sources.push_back(linear_source(recipe, index));
        }
        add_arithmetic_shortcut(recipe.step(), *operation, linear_source(recipe, 0).slot, std::move(sources));
    }
}

}  // namespace assay::model
