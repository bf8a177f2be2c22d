#include <array>
#include <optional>
#include <string>

#include "model/ptx/families/families.hpp"

namespace assay::model {
namespace {

/// The 32-bit forms read only the low byte of position and length. The 64-bit forms read all of them.
template <typename Bits>
WordTerm field_operand(Recipe& recipe, size_t index) {
    return sizeof(Bits) == sizeof(uint32_t) ? op::extract(recipe.read(index), 0, 8) : recipe.read(index);
}

WordTerm count_operand(Recipe& recipe, size_t index) {
    return op::limit_count(recipe.form().has("wrap"), recipe.read(index));
}

template <typename Bits>
void define_bits_of(Recipe& recipe) {
    const std::string& opcode = recipe.form().opcode;
    const auto format = op::IntegerFormat::of(recipe.form().type());
    const Term<Bits> a = recipe.read_extended<Bits>(1);
    if (opcode == "not") {
        recipe.write(0, op::invert(a));
    } else if (opcode == "cnot") {
        recipe.write(0, op::is_zero(a));
    } else if (opcode == "shl") {
        recipe.write(0, op::shift_left(a, recipe.read(2)));
    } else if (opcode == "shr") {
        recipe.write(0, op::shift_right(format, a, recipe.read(2)));
    } else if (opcode == "popc") {
        recipe.write(0, op::count_ones(a));
    } else if (opcode == "clz") {
        recipe.write(0, op::count_leading_zeros(a));
    } else if (opcode == "brev") {
        recipe.write(0, op::reverse_bits(a));
    } else if (opcode == "bfind") {
        recipe.write(0, op::find_highest_bit(format, recipe.form().has("shiftamt"), a));
    } else if (opcode == "bfe") {
        recipe.write(0, op::extract_field(format, a, field_operand<Bits>(recipe, 2), field_operand<Bits>(recipe, 3)));
    } else if (opcode == "bfi") {
        recipe.write(0, op::insert_field(a, recipe.read<Bits>(2), field_operand<Bits>(recipe, 3),
                                         field_operand<Bits>(recipe, 4)));
    } else {
        const Meanings<op::Logic> logics = {
            {"and", op::Logic::both}, {"or", op::Logic::either}, {"xor", op::Logic::just_one}};
        recipe.write(0, op::combine(meaning_of(opcode, logics), a, recipe.read<Bits>(2)));
    }
}

/// A mode stands for one of four plain selectors.
WordTerm byte_selector(Recipe& recipe) {
    const Meanings<std::array<uint32_t, 4>> modes = {
        {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}}, {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
        {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}}, {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
        {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}}, {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}},
    };
    const auto selectors = meaning_of(recipe.form(), modes);
    return selectors ? op::one_of_four(*selectors, recipe.read(3)) : recipe.read(3);
}

void define_three_input_logic(Recipe& recipe) {
    const auto table = static_cast<uint8_t>(recipe.operand(4).front().bits);
    const WordTerm result = op::look_up(table, recipe.read(1), recipe.read(2), recipe.read(3));
    recipe.write(0, result);
    if (const std::optional<op::Logic> logic = logic_of(recipe.form())) {
        recipe.write_paired_predicate(op::combine(*logic, op::is_not_zero(result), recipe.read(5)));
    }
}

}  // namespace

void define_bits(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.opcode == "lop3") {
        define_three_input_logic(recipe);
    } else if (form.opcode == "shf") {
        recipe.write(0, op::funnel_shift(form.has("l"), recipe.read(1), recipe.read(2), count_operand(recipe, 3)));
    } else if (form.opcode == "prmt") {
        recipe.write(0, op::permute_bytes(recipe.read(1), recipe.read(2), byte_selector(recipe)));
    } else if (form.opcode == "fns") {
        recipe.write(0, op::find_nth_bit(recipe.read(1), recipe.read(2), recipe.read(3)));
    } else if (form.opcode == "bmsk") {
        recipe.write(0, op::field_mask(count_operand(recipe, 1), count_operand(recipe, 2)));
    } else if (form.opcode == "szext") {
        recipe.write(0, op::extract_field(op::IntegerFormat::of(form.type()), recipe.read(1), recipe.constant(0),
                                          count_operand(recipe, 2)));
    } else {
        with_lane_type(form.type(), [&]<typename Bits>(Bits) { define_bits_of<Bits>(recipe); });
    }
}

}  // namespace assay::model
