#include "model/ptx/families/families.hpp"
#include "number/operations/approximations.hpp"

namespace assay::model {

void define_special_function(Recipe& recipe) {
    using sfu::Function;
    const ptx::Form& form = recipe.form();
    const bool flushes = form.has("ftz");
    if (form.opcode == "div") {
        return recipe.write(0, op::approximate_quotient(flushes, form.has("full"), recipe.read(1), recipe.read(2)));
    }
    const Meanings<Function> functions = {
        {"rcp", Function::reciprocal}, {"rsqrt", Function::reciprocal_root},
        {"sqrt", Function::root},      {"ex2", Function::power_of_two},
        {"lg2", Function::logarithm},  {"sin", Function::sine},
        {"cos", Function::cosine},     {"tanh", Function::tanh},
    };
    const Function function = meaning_of(form.opcode, functions);
    if (form.type() == ValueType::f64) {
        const WideTerm a = recipe.read<uint64_t>(1);
        recipe.write(0, flushes ? op::seed_f64(function, a) : op::refined_reciprocal_root(a));
    } else if (form.type() == ValueType::f32) {
        recipe.write(0, op::approximate_f32(function, flushes, recipe.read(1)));
    } else {
        const auto on_element = [&](WordTerm a) {
            return op::approximate_half(function, float_format(form.type()), a);
        };
        recipe.write(0, op::by_element(form.type(), on_element, recipe.read(1)));
    }
}

}  // namespace assay::model
