#include <algorithm>
#include <vector>

#include "model/ptx/families/families.hpp"
#include "number/operations/comparisons.hpp"

namespace assay::model {
namespace {

/// Either side may be a vector of the other's parts.
template <typename Bits>
void define_copy(Recipe& recipe) {
    const ptx::Operand& to = recipe.operand(0);
    const ptx::Operand& from = recipe.operand(1);
    const unsigned part_bits = info(recipe.form().type()).bits / std::max(to.size(), from.size());
    std::vector<Term<Bits>> parts;
    for (const ptx::Value& value : from) {
        parts.push_back(recipe.read<Bits>(value));
    }
    const Term<Bits> whole = op::pack(parts, part_bits);
    for (size_t index = 0; index < to.size(); ++index) {
        recipe.write(to[index], index == 0 ? whole : op::extract(whole, index * part_bits, part_bits));
    }
}

WordTerm is_not_negative(Recipe& recipe) {
    constexpr Relations accepted = relation::greater | relation::equal;
    if (recipe.form().type(1) == ValueType::s32) {
        return op::compare(op::IntegerFormat{32, true}, accepted, recipe.read(3), recipe.constant(0));
    }
    return op::compare(f32_format, float_mode_of(recipe.form()), accepted, recipe.read(3), recipe.constant(0));
}

}  // namespace

void define_move(Recipe& recipe) {
    with_lane_type(recipe.form().type(), [&]<typename Bits>(Bits) {
        if (recipe.form().opcode == "mov") {
            return define_copy<Bits>(recipe);
        }
        const WordTerm condition = recipe.form().opcode == "selp" ? recipe.read(3) : is_not_negative(recipe);
        recipe.write(0, op::select(condition, recipe.read<Bits>(1), recipe.read<Bits>(2)));
    });
}

}  // namespace assay::model
