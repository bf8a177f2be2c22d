#include <string>

#include "model/nvidia/special_registers.hpp"
#include "model/ptx/families/families.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

void define_indexed_branch(Recipe& recipe) {
    if (recipe.operation().targets.empty()) {
        bad_input("the list of branch targets is empty; name a label in it");
    }
    recipe.step().flow = Step::Flow::jump;
    recipe.step().target_of = [selector = Word(recipe.read(0)), targets = recipe.operation().targets](Batch& batch,
                                                                                                      size_t lane) {
        const uint32_t index = batch[selector][lane];
        if (index >= targets.size()) {
            fault("{} branches by index {}, past the end of the list of targets", batch.describe(lane), index);
        }
        return targets[index];
    };
}

}  // namespace

void define_control(Recipe& recipe) {
    const std::string& opcode = recipe.form().opcode;
    if (opcode == "bra") {
        recipe.step().flow = Step::Flow::branch;
        recipe.step().target = recipe.operation().targets.front();
    } else if (opcode == "brx") {
        define_indexed_branch(recipe);
    } else if (opcode == "ret" || opcode == "exit") {
        recipe.step().flow = Step::Flow::exit;
    } else if (opcode == "trap") {
        recipe.add([](Batch& batch) {
            batch.for_each_lane(
                [&](size_t lane) { fault("{} reached a trap, which stops the kernel", batch.describe(lane)); });
        });
    } else {
        nvidia::add_sleep(recipe, recipe.read(0));
    }
}

}  // namespace assay::model
