#include <vector>

#include "model/nvidia/hopper.hpp"
#include "model/ptx/families/families.hpp"
#include "model/ptx/families/product.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

nvidia::WarpgroupOperands warpgroup_operands(Recipe& recipe, const ProductMode& mode) {
    nvidia::WarpgroupOperands operands{.b_descriptor = recipe.read<uint64_t>(2),
                                       .metadata = metadata_of(recipe, mode, 3)};
    if (recipe.operand(1).size() == 1) {
        operands.a_descriptor = recipe.read<uint64_t>(1);
    }
    size_t next = operands.metadata ? 5 : 3;
    operands.uses_c = recipe.read(next++);
    const auto option = [&](uint32_t off, uint32_t on) {
        const uint64_t value = next < recipe.operands() ? recipe.operand(next).front().bits : off;
        if (++next; value != off && value != on) {
            bad_input("operand {} of {} must be {} or {}", next, recipe.form().name, off, static_cast<int32_t>(on));
        }
        return value == on;
    };
    const bool negates_a = option(1, -1);
    operands.negates = negates_a != option(1, -1);
    operands.transposes_a = operands.a_descriptor && option(0, 1);
    operands.transposes_b = option(0, 1);
    return operands;
}

}  // namespace

void define_wgmma(Recipe& recipe) {
    if (!recipe.form().has("mma_async")) {
        return;
    }
    recipe.step().warps = nvidia::warps_per_warpgroup;
    recipe.meet(Step::Flow::meet_warps);
    const ProductMode mode = product_mode_of(recipe.form(), nvidia::rows_per_warp);
    const nvidia::WarpgroupOperands operands = warpgroup_operands(recipe, mode);
    const nvidia::ProductRegisters registers{
        .a = operands.a_descriptor ? std::vector<Slot>() : recipe.read_all(1, false),
        .c = recipe.read_all(0, false),
        .d = recipe.temporaries_for(0, false)};
    nvidia::multiply_in_warpgroup(recipe, mode, registers, operands);
    recipe.write_all(0, registers.d);
}

}  // namespace assay::model
