#include "lang/ptx/operation_rules.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "support/text.hpp"

namespace assay::ptx {
namespace {

void require_field_in_range(const Operation& operation) {
    const std::pair<std::string_view, uint64_t> largest_constants[] = {
        {"box_dim", 4},   {"global_dim", 4},        {"element_stride", 4}, {"global_stride", 3},
        {"elemtype", 12}, {"interleave_layout", 2}, {"swizzle_mode", 3},   {"fill_mode", 1}};
    for (const auto& [field, largest] : largest_constants) {
        require(!operation.form->has(field) || operation.operands[1].front().bits <= largest, operation.place,
                fmt::format("the constant for .{} must be from 0 to {}", field, largest));
    }
}

}  // namespace

bool takes_cache_policy(const Form& form) {
    const bool is_access = form.family() != Family::bulk && (form.opcode == "ld" || form.opcode == "st" ||
                                                             form.opcode == "atom" || form.opcode == "red");
    const bool is_global = space_of(form) == Space::global || space_of(form) == Space::generic;
    return (is_access && is_global && !form.has("volatile") && !form.has("cas")) ||
           (form.opcode == "cp" && form.has("global"));
}

void require_constant_in_range(const Operation& operation) {
    const Form& form = *operation.form;
    const uint64_t last = operation.operands.empty() ? 0 : operation.operands.back().front().bits;
    if (form.opcode == "setmaxnreg") {
        require(last >= 24 && last <= 256 && last % 8 == 0, operation.place,
                "the count must be a multiple of 8 from 24 to 256");
    } else if (form.has("replace")) {
        require_field_in_range(operation);
    } else if (form.opcode == "applypriority" || form.opcode == "discard" ||
               (form.has("tensormap::generic") && last != 0)) {
        require(last == 128, operation.place, "the size must be 128");
    } else if (form.opcode == "createpolicy" && form.has("fractional")) {
        const auto fraction = std::bit_cast<float>(static_cast<uint32_t>(last));
        require(operation.operands.back().front().kind != Value::Kind::constant || (fraction > 0 && fraction <= 1),
                operation.place, "the fraction must be above 0, and at most 1");
    } else if (form.opcode == "pmevent") {
        require(last <= (form.has("mask") ? UINT16_MAX : 15), operation.place, "there are only the events 0 to 15");
    }
}

void require_fitting_variables(const Operation& operation, std::span<const Variable> variables) {
    const Form& form = *operation.form;
    for (size_t index = 0; index < operation.operands.size() && operation.targets.empty(); ++index) {
        const Value& value = operation.operands[index].front();
        if (value.kind != Value::Kind::variable) {
            continue;
        }
        const Variable& variable = variables[value.index];
        const std::string name = in_quotes(variable.name);
        require(variable.obstacle.empty(), operation.place, name + ' ' + variable.obstacle, ErrorKind::unsupported);
        const bool is_address = form.operands[index].shape == OperandRule::Shape::address ||
                                form.operands[index].shape == OperandRule::Shape::box || form.opcode == "cvta";
        const Space space = form.opcode == "cvta" ? space_of(form) : form.operands[index].space;
        require(!is_address || space == Space::generic || space == variable.space, operation.place,
                fmt::format("{} is not in the state space of {}", name, form.name));
        require(form.opcode != "prefetchu" || variable.space == Space::global, operation.place,
                name + " has no generic address; use cvta");
        const bool is_float = info(value.type).kind == ValueKind::floating || value.type == ValueType::pred;
        require(is_address || (!is_float && (variable.space != Space::global || info(value.type).bits == 64)),
                operation.place, fmt::format("the address of {} is no {}; use .u64", name, info(value.type).name),
                is_float ? ErrorKind::bad_input : ErrorKind::unsupported);
    }
}

}  // namespace assay::ptx
