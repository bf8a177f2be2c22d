#include "model/nvidia/mbarrier.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {
namespace {

nvidia::MbarrierOperation mbarrier_operation_of(const ptx::Form& form) {
    using Kind = nvidia::MbarrierOperation::Kind;
    const Meanings<Kind> kinds = {{"inval", Kind::invalidate},
                                  {"init", Kind::initialise},
                                  {"parity", Kind::test_parity},
                                  {"test_wait", Kind::test_state},
                                  {"try_wait", Kind::test_state}};
    // Copies finish at once, so the arrival that follows them undoes its own increment unless it is .noinc.
    return {.kind = meaning_of(form, kinds).value_or(Kind::change),
            .arrives = form.opcode == "cp" ? form.has("noinc") : form.has("arrive") || form.has("arrive_drop"),
            .drops = form.has("arrive_drop"),
            .transactions = meaning_of<int>(form, {{"expect_tx", 1}, {"complete_tx", -1}}).value_or(0)};
}

}  // namespace

void define_mbarrier(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.has("pending_count")) {
        return recipe.write(0, nvidia::pending_count(recipe.read<uint64_t>(1)));
    }
    const size_t first = form.operands.front().written ? 1 : 0;
    const Wide address = recipe.read<uint64_t>(first);
    const Wide operand =
        recipe.operands() > first + 1 ? recipe.read<uint64_t>(first + 1) : recipe.constant<uint64_t>(1);
    const Wide result =
        nvidia::add_mbarrier_operation(recipe, mbarrier_operation_of(form), memory_space(form), address, operand);
    if (first == 1) {
        recipe.write(0, result);
    }
}

}  // namespace assay::model
