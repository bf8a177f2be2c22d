#include <vector>

#include "model/nvidia/accesses.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {

void define_atomic(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const nvidia::Atomic atomic{memory_space(form), update_of(form), form.type(), form.opcode == "atom"};
    const size_t first = atomic.gives_old_values ? 1 : 0;
    const Wide address = recipe.read<uint64_t>(first);
    const Wide second = form.has("cas") ? recipe.read<uint64_t>(first + 2) : recipe.constant<uint64_t>(0);
    std::vector<Wide> operands;
    for (const ptx::Value& value : recipe.operand(first + 1)) {
        operands.push_back(recipe.read<uint64_t>(value));
    }
    const std::vector<Wide> old_values =
        nvidia::add_atomic(recipe, atomic, split_addresses(recipe, address), operands, second);
    for (size_t index = 0; atomic.gives_old_values && index < old_values.size(); ++index) {
        recipe.write(recipe.operand(0)[index], old_values[index]);
    }
}

}  // namespace assay::model
