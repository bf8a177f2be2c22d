#include "model/ptx/compiler_freedom.hpp"

#include <algorithm>

#include "number/float_format.hpp"

namespace assay::model {
namespace {

using ptx::Family;

constexpr std::string_view may_fuse =
    "the compiler is free to fuse this with the multiplication before it, so a GPU may answer differently; write .rn "
    "here to forbid that, or use fma";
constexpr std::string_view may_fold =
    "the compiler may work this out from the constant itself, more exactly than the chip does, so a GPU may answer "
    "differently; make the constant an input";
constexpr std::string_view may_drop =
    "the compiler may drop this as having no effect, so a GPU may answer differently for a NaN; use distinct inputs";

/// What the compiler can see of a value.
struct Origin {
    bool is_constant = false;
    bool is_product = false;  // Of a multiplication that need not be rounded on its own.
    bool is_negation = false;
};

bool has_rounding(const ptx::Form& form) {
    return !form.which({"rn", "rz", "rm", "rp"}).empty();
}

/// Approximate division, and the scaling that keeps subnormals, end in a multiplication too.
bool ends_in_product(const ptx::Form& form) {
    if (form.family() == Family::floating) {
        return form.opcode == "mul" && !has_rounding(form);
    }
    return form.family() == Family::special_function &&
           (form.opcode == "div" || (form.opcode == "rcp" && !form.has("ftz")));
}

/// Follows values through the text in order, which is all that a warning needs.
class Tracker {
public:
    explicit Tracker(const ptx::Body& body) : origins_(body.registers.size()) {}

    std::string_view visit(const ptx::Operation& operation) {
        std::vector<Origin> sources;
        for (const ptx::Operand& operand : operation.operands) {
            for (const ptx::Value& value : operand) {
                if (!value.written) {
                    const bool is_register = value.kind == ptx::Value::Kind::reg;
                    sources.push_back(is_register ? origins_[value.index]
                                                  : Origin{value.kind == ptx::Value::Kind::constant});
                }
            }
        }
        const ptx::Form& form = *operation.form;
        const bool passes_on = form.opcode == "mov" || form.opcode == "neg" || form.opcode == "abs";
        const Origin result{
            is_per_thread(form.family()) && !operation.guard && std::ranges::all_of(sources, &Origin::is_constant),
            ends_in_product(form) || (passes_on && sources[0].is_product),
            form.opcode == "neg" || (form.opcode == "mov" && sources[0].is_negation)};
        for (const ptx::Operand& operand : operation.operands) {
            for (const ptx::Value& value : operand) {
                if (value.written && value.kind == ptx::Value::Kind::reg) {
                    origins_[value.index] = result;
                }
            }
        }
        if (form.family() == Family::special_function) {
            return sources.back().is_constant ? may_fold : "";
        }
        return form.family() == Family::floating ? about_arithmetic(operation, sources) : "";
    }

private:
    static std::string_view about_arithmetic(const ptx::Operation& operation, const std::vector<Origin>& sources) {
        const ptx::Form& form = *operation.form;
        const bool takes_product = std::ranges::any_of(sources, &Origin::is_product) && !has_rounding(form);
        const bool scales = form.opcode == "mul" && std::ranges::any_of(sources, &Origin::is_constant);
        if (takes_product && (form.opcode == "add" || form.opcode == "sub" || scales)) {
            return may_fuse;
        }
        const ptx::Value& a = operation.operands[1].front();
        const ptx::Value& b = operation.operands.back().front();
        const auto is_one = [&](const ptx::Value& value) {
            return value.kind == ptx::Value::Kind::constant && value.bits == float_format(form.type()).one();
        };
        const bool takes_one_twice = a.kind == ptx::Value::Kind::reg && b.kind == a.kind && b.index == a.index;
        const bool does_nothing = (form.opcode == "mul" && !has_rounding(form) && (is_one(a) || is_one(b))) ||
                                  ((form.opcode == "min" || form.opcode == "max") && takes_one_twice) ||
                                  (form.opcode == "neg" && sources[0].is_negation);
        return does_nothing ? may_drop : "";
    }

    std::vector<Origin> origins_;
};

}  // namespace

std::vector<std::string_view> find_compiler_freedom(const ptx::Body& body) {
    Tracker tracker(body);
    std::vector<std::string_view> warnings;
    warnings.reserve(body.operations.size());
    for (const ptx::Operation& operation : body.operations) {
        warnings.push_back(tracker.visit(operation));
    }
    return warnings;
}

}  // namespace assay::model
