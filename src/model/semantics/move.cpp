#include "model/semantics/float_steps.hpp"
#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

template <typename Bits>
void move(Recipe& recipe) {
    const ptx::Operand& to = recipe.operand(0);
    const ptx::Operand& from = recipe.operand(1);
    const unsigned part_bits = info(recipe.form().type()).bits / std::max(to.size(), from.size());
    Lanes<Bits> whole = recipe.read<Bits>(from.back());
    for (size_t index = from.size() - 1; index-- > 0;) {
        whole = recipe.map([part_bits](Bits high, Bits low) { return high << part_bits | low; }, whole,
                           recipe.read<Bits>(from[index]));
    }
    if (to.size() == 1) {
        recipe.write(0, whole);
        return;
    }
    for (size_t index = 0; index < to.size(); ++index) {
        const auto part = [shift = static_cast<Bits>(index * part_bits)](Bits x) {
            return static_cast<uint32_t>(x >> shift);
        };
        recipe.write(to[index], recipe.map(part, whole));
    }
}

Word is_not_negative(Recipe& recipe) {
    const Word c = recipe.read(3);
    if (recipe.form().type(1) == ValueType::s32) {
        return recipe.map([](uint32_t x) { return static_cast<int32_t>(x) >= 0; }, c);
    }
    return recipe.map([](uint32_t x) { return as_float(x) >= 0; }, flush_if_ftz(recipe, f32_format, c));
}

}  // namespace

void define_move(Recipe& recipe) {
    with_lane_type(recipe.form().type(), [&]<typename Bits>(Bits) {
        if (recipe.form().opcode == "mov") {
            return move<Bits>(recipe);
        }
        const Word condition = recipe.form().opcode == "selp" ? recipe.read(3) : is_not_negative(recipe);
        recipe.write(0, recipe.select(condition, recipe.read<Bits>(1), recipe.read<Bits>(2)));
    });
}

}  // namespace assay::model
