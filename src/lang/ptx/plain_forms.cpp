#include "lang/plain_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "lang/ptx/form.hpp"
#include "number/float_format.hpp"
#include "support/bits.hpp"

namespace assay {
namespace {

bool is_floating(ValueType type) {
    return info(type).kind == ValueKind::floating;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> list) {
    return std::ranges::count(list, word) != 0;
}

/// Carries link instructions unseen, and a sum or product with no rounding named may be fused.
bool stands_alone(const ptx::Form& form) {
    using enum ptx::Family;
    const ptx::Family family = form.family();
    if (family == floating && is_among(form.opcode, {"add", "sub", "mul"}) &&
        form.which({"rn", "rz", "rm", "rp"}).empty()) {
        return false;
    }
    const bool is_flushed_reciprocal = form.opcode == "rcp" && form.has("ftz") && form.type() == ValueType::f64;
    return ptx::is_per_thread(family) && family != video && family != special_function && !is_flushed_reciprocal &&
           !is_among(form.opcode, {"mov", "addc", "subc", "madc", "fns"}) &&
           form.which({"cc", "oob", "pack"}).empty() && !(form.opcode == "lop3" && !form.modifiers.empty());
}

bool is_plain_scalar(const ptx::OperandRule& rule) {
    using enum ValueType;
    return rule.shape == ptx::OperandRule::Shape::scalar &&
           (!is_floating(rule.type) || rule.type == f16 || rule.type == bf16 || rule.type == f32 || rule.type == f64);
}

PlainForm::Operand::Kind kind_of(const ptx::Form& form, size_t position) {
    using Kind = PlainForm::Operand::Kind;
    const ptx::OperandRule& rule = form.operands[position];
    if (rule.constant_only) {
        return Kind::byte_constant;
    }
    const size_t from_end = form.operands.size() - position;
    if ((is_among(form.opcode, {"shl", "shr", "shf", "szext"}) && from_end == 1) ||
        (is_among(form.opcode, {"bfe", "bfi", "bmsk"}) && from_end <= 2)) {
        return Kind::bit_count;
    }
    const bool has_no_constants = rule.type == ValueType::pred || info(rule.type).elements > 1 ||
                                  (is_floating(rule.type) && info(rule.type).bits == 16);
    return has_no_constants ? Kind::in_register : Kind::any;
}

std::optional<PlainForm> as_plain_form(const ptx::Form& form) {
    if (!stands_alone(form) || !std::ranges::all_of(form.operands, is_plain_scalar)) {
        return std::nullopt;
    }
    PlainForm plain{form.name, form.opcode, form.operands.front().type};
    for (size_t position = 1; position < form.operands.size(); ++position) {
        if (!form.operands[position].optional || !form.which({"and", "or", "xor"}).empty()) {
            plain.operands.push_back({form.operands[position].type, kind_of(form, position)});
        }
    }
    return plain;
}

}  // namespace

std::string PlainForm::Operand::constant_text(uint64_t bits) const {
    if (info(type).kind == ValueKind::floating) {
        return (type == ValueType::f64 ? "0d" : "0f") + format_bits(bits, type);
    }
    constexpr uint64_t most_in_decimal = 255;
    if (const int64_t number = sign_extend(bits, info(type).bits);
        info(type).kind == ValueKind::signed_integer && number < 0 && number != INT64_MIN) {
        return std::to_string(number);
    }
    return bits <= most_in_decimal ? std::to_string(bits) : fmt::format("{:#x}", bits);
}

bool PlainForm::uses_floats() const {
    return is_floating(result) || std::ranges::any_of(operands, is_floating, &Operand::type);
}

bool PlainForm::is_fixed_for(std::span<const uint64_t> inputs, uint64_t output) const {
    constexpr uint64_t last_bit_position = 255;
    const auto is_nan = [](ValueType type, uint64_t bits) {
        return is_floating(type) && float_format(type).is_nan(bits);
    };
    for (size_t index = 0; index < operands.size(); ++index) {
        const bool is_field = operands[index].kind == Operand::Kind::bit_count && is_among(opcode, {"bfe", "bfi"});
        if (is_nan(operands[index].type, inputs[index]) || (is_field && inputs[index] > last_bit_position)) {
            return false;
        }
    }
    if (is_among(opcode, {"div", "rem"}) && !is_floating(result)) {
        const unsigned bits = info(result).bits;
        const auto is_negative = [&](uint64_t value) {
            return info(result).kind == ValueKind::signed_integer && sign_extend(value, bits) < 0;
        };
        const bool overflows = is_negative(inputs[0]) && is_negative(inputs[1]) && is_negative(output);
        return inputs[1] != 0 && (opcode == "div" ? !overflows : !is_negative(inputs[0]) && !is_negative(inputs[1]));
    }
    return !is_nan(result, output);
}

std::span<const PlainForm> plain_forms() {
    static const std::vector<PlainForm> forms = [] {
        std::vector<PlainForm> found;
        for (const ptx::TableRow& row : ptx::instruction_table()) {
            for (const ptx::Form& form :
                 ptx::is_per_thread(row.family) ? ptx::all_forms(row) : std::vector<ptx::Form>()) {
                if (std::optional<PlainForm> plain = as_plain_form(form)) {
                    found.push_back(std::move(*plain));
                }
            }
        }
        return found;
    }();
    return forms;
}

}  // namespace assay
