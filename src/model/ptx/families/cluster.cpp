#include "model/nvidia/cluster.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/ptx/families/families.hpp"
#include "number/operations/fields.hpp"

namespace assay::model {

void define_cluster(Recipe& recipe) {
    constexpr unsigned rank_bit = nvidia::memory_rules.rank_bit;
    constexpr unsigned rank_bits = 8;
    const ptx::Form& form = recipe.form();
    if (form.opcode == "barrier") {
        form.has("arrive") ? nvidia::arrive_in_cluster(recipe) : nvidia::await_cluster(recipe);
    } else if (form.opcode == "getctarank") {
        recipe.write(0, op::extract(recipe.read<uint64_t>(1), rank_bit, rank_bits));
    } else {
        const auto with_rank = [](uint64_t address, uint64_t rank) {
            constexpr uint64_t field = low_bits(rank_bits) << rank_bit;
            return (address & ~field) | (rank << rank_bit & field);
        };
        recipe.write(0, each(with_rank, recipe.read<uint64_t>(1), recipe.read<uint64_t>(2)));
    }
}

}  // namespace assay::model
