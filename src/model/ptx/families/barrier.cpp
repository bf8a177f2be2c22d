#include "model/nvidia/warp.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {

void define_barrier(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const bool reduces = form.has("red");
    const size_t first = reduces ? 1 : 0;
    const bool has_count = recipe.operands() == (reduces ? 4 : 2);
    const Word number = recipe.read(first);
    const Word threads = has_count ? recipe.read(first + 1) : recipe.constant(0);
    const Wide vote = reduces ? recipe.read<uint64_t>(recipe.operands() - 1) : recipe.constant<uint64_t>(0);
    const nvidia::BarrierVotes votes = nvidia::arrive_at_barrier(recipe, !form.has("arrive"), number, threads, vote);
    if (form.has("popc")) {
        recipe.write(0, votes.votes_for);
    } else if (reduces) {
        recipe.write(0, form.has("and") ? op::is_zero(votes.votes_against) : op::is_not_zero(votes.votes_for));
    }
}

}  // namespace assay::model
