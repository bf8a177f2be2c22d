#include "model/semantics/semantics.hpp"
#include "support/fail.hpp"

namespace assay::model {

void define_control(Recipe& recipe) {
    const std::string& opcode = recipe.form().opcode;
    Step& step = recipe.step();
    step.targets = recipe.operation().targets;
    if (opcode == "bra") {
        step.flow = Step::Flow::branch;
    } else if (opcode == "brx") {
        if (step.targets.empty()) {
            bad_input("the list of branch targets is empty; name a label in it");
        }
        step.flow = Step::Flow::indexed_branch;
        step.selector = recipe.read(0);
    } else if (opcode == "ret" || opcode == "exit") {
        step.flow = Step::Flow::exit;
    } else if (opcode == "trap") {
        recipe.add([](Batch& batch) {
            batch.for_each_lane(
                [&](size_t lane) { fault("{} reached a trap, which stops the kernel", batch.describe(lane)); });
        });
    }
    // That leaves nanosleep, and the model has no time.
}

}  // namespace assay::model
