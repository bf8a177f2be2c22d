#include <vector>

#include "model/nvidia/matrix_moves.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {

void define_matrix_move(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    recipe.meet(Step::Flow::meet_warps);
    if (form.opcode == "movmatrix") {
        return recipe.write(0, nvidia::transpose_small_matrix(recipe, recipe.read(1)));
    }
    const bool stores = form.opcode == "stmatrix";
    const Wide address = recipe.read<uint64_t>(stores ? 0 : 1);
    const std::vector<Slot> registers = stores ? recipe.read_all(1, false) : recipe.temporaries_for(0, false);
    nvidia::move_small_matrices(recipe, memory_space(form), stores ? Access::write : Access::read, form.has("trans"),
                                split_addresses(recipe, address), registers);
    if (!stores) {
        recipe.write_all(0, registers);
    }
}

}  // namespace assay::model
