#include "model/ptx/families/families.hpp"
#include "number/operations/comparisons.hpp"
#include "number/operations/floats.hpp"

namespace assay::model {
namespace {

op::FloatClass class_of(const ptx::Form& form) {
    using op::FloatClass;
    const Meanings<FloatClass> classes = {{"infinite", FloatClass::infinite},
                                          {"number", FloatClass::number},
                                          {"notanumber", FloatClass::nan},
                                          {"normal", FloatClass::normal},
                                          {"subnormal", FloatClass::subnormal}};
    return meaning_of(form, classes).value_or(FloatClass::finite);
}

template <typename Bits>
Term<Bits> unary_float(const ptx::Form& form, Term<Bits> a) {
    const op::FloatMode mode = float_mode_of(form);
    if (form.opcode == "abs" || form.opcode == "neg") {
        return op::change_sign(float_format(form.type()), mode,
                               form.opcode == "abs" ? op::SignChange::clear : op::SignChange::flip, a);
    }
    return form.opcode == "rcp" ? op::reciprocal(mode, a) : op::square_root(mode, a);
}

template <typename Bits>
Term<Bits> binary_float(const ptx::Form& form, Term<Bits> a, Term<Bits> b) {
    const FloatFormat format = float_format(form.type());
    const op::FloatMode mode = float_mode_of(form);
    if (form.opcode == "add" || form.opcode == "sub") {
        return op::float_sum(format, mode, form.opcode == "add" ? op::Sum::add : op::Sum::subtract, a, b);
    }
    if (form.opcode == "min" || form.opcode == "max") {
        const op::Extreme which = form.opcode == "min" ? op::Extreme::least : op::Extreme::greatest;
        return op::extreme(format, {which, mode.flushes, form.has("NaN"), form.has("xorsign")}, a, b);
    }
    if (form.opcode == "copysign") {
        return op::with_sign_of(a, b);
    }
    return form.opcode == "mul" ? op::multiply(format, mode, a, b) : op::divide(mode, a, b);
}

template <typename Bits>
Term<Bits> fused_float(const ptx::Form& form, Term<Bits> a, Term<Bits> b, Term<Bits> c) {
    const Term<Bits> result = op::fma(float_format(form.type()), float_mode_of(form), a, b, c);
    if constexpr (sizeof(Bits) == sizeof(uint32_t)) {
        return form.has("oob") ? op::zero_if_out_of_bounds(a, b, result) : result;
    }
    return result;
}

}  // namespace

void define_floating(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    with_lane_type(form.type(), [&]<typename Bits>(Bits) {
        const auto apply = [&](auto operation, auto... indices) {
            const auto on_elements = [&](auto... elements) { return operation(form, elements...); };
            recipe.write(0, op::by_element(form.type(), on_elements, recipe.read<Bits>(indices)...));
        };
        if (form.opcode == "testp") {
            recipe.write(0, op::is_in_class(class_of(form), recipe.read<Bits>(1)));
        } else if (recipe.operands() == 2) {
            apply(unary_float<Bits>, 1);
        } else if (recipe.operands() == 3) {
            apply(binary_float<Bits>, 1, 2);
        } else {
            apply(fused_float<Bits>, 1, 2, 3);
        }
    });
}

}  // namespace assay::model
