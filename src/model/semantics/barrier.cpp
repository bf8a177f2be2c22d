#include "model/semantics/semantics.hpp"

namespace assay::model {

void define_barrier(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const Mailboxes& mail = recipe.storage().mailboxes();
    const bool reduces = form.has("red");
    const size_t number = reduces ? 1 : 0;
    const bool has_count = recipe.operands() == (reduces ? 4 : 2);
    recipe.write_slot(mail.members, recipe.constant(form.has("arrive") ? 0 : 1));
    recipe.write_slot(mail.first, recipe.read(number));
    recipe.write_slot(mail.second, has_count ? recipe.read(number + 1) : recipe.constant(0));
    recipe.write_slot(mail.value,
                      reduces ? recipe.read<uint64_t>(recipe.operands() - 1) : recipe.constant<uint64_t>(0));
    recipe.meet(Step::Flow::barrier);

    if (form.has("popc")) {
        recipe.write(0, mail.result);
    } else if (form.has("and")) {
        recipe.write(0, recipe.map([](uint32_t against) { return against == 0; }, mail.flag));
    } else if (form.has("or")) {
        recipe.write(0, recipe.map([](uint32_t votes_for) { return votes_for != 0; }, mail.result));
    }
}

}  // namespace assay::model
