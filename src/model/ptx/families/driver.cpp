#include <vector>

#include "model/driver/functions.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {

void define_driver(Recipe& recipe) {
    const bool has_result = recipe.form().operands.front().written;
    std::vector<Wide> arguments;
    for (size_t index = has_result ? 1 : 0; index < recipe.operands(); ++index) {
        arguments.push_back(recipe.read<uint64_t>(index));
    }
    const WideTerm result =
        driver::add_call(recipe, driver::function_named(recipe.form().modifiers.front()).value(), arguments);
    if (has_result) {
        recipe.write(0, result);
    }
}

}  // namespace assay::model
