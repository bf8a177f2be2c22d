#include "model/nvidia/warp.hpp"
#include "model/ptx/families/families.hpp"

namespace assay::model {
namespace {

nvidia::WarpResult exchange_in_warp(Recipe& recipe, Word members) {
    using nvidia::Shuffle;
    using nvidia::Vote;
    const ptx::Form& form = recipe.form();
    if (form.opcode == "elect") {
        return nvidia::elect(recipe, members);
    }
    const Wide value = recipe.read<uint64_t>(1);
    if (form.opcode == "shfl") {
        const Meanings<Shuffle> modes = {{"up", Shuffle::up}, {"down", Shuffle::down}, {"bfly", Shuffle::butterfly}};
        return nvidia::shuffle(recipe, members, meaning_of(form, modes).value_or(Shuffle::by_index), value,
                               recipe.read(2), recipe.read(3));
    }
    if (form.opcode == "vote") {
        const Meanings<Vote> modes = {{"all", Vote::all}, {"any", Vote::any}, {"uni", Vote::uniform}};
        return nvidia::vote(recipe, members, meaning_of(form, modes).value_or(Vote::ballot), value);
    }
    if (form.opcode == "match") {
        return nvidia::match(recipe, members, form.has("all"), value);
    }
    return nvidia::reduce(recipe, members, update_of(form), op::IntegerFormat::of(form.type()), value);
}

}  // namespace

void define_warp(Recipe& recipe) {
    if (recipe.form().opcode == "activemask") {
        return recipe.write(0, nvidia::active_lanes(recipe));
    }
    const Word members = recipe.read(recipe.operands() - 1);
    if (recipe.form().opcode == "bar") {
        return nvidia::synchronise_warp(recipe, members);
    }
    const nvidia::WarpResult result = exchange_in_warp(recipe, members);
    recipe.write(0, result.value);
    recipe.write_paired_predicate(result.flag);
}

}  // namespace assay::model
