#include <algorithm>
#include <array>
#include <utility>

#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

template <typename Bits>
constexpr uint32_t width = 8 * sizeof(Bits);

// Unlike C++'s shifts, these take any amount.
template <typename Bits>
Bits shift_left(Bits x, uint32_t amount) {
    return amount < width<Bits> ? x << Bits{amount % width<Bits>} : 0;
}

/// Fills with ones if `x` has the bit `sign`.
template <typename Bits>
Bits shift_right(Bits x, uint32_t amount, Bits sign = 0) {
    const Bits fill = (x & sign) != 0 ? ~Bits{0} : 0;
    return (amount < width<Bits> ? (x ^ fill) >> Bits{amount % width<Bits>} : 0) ^ fill;
}

template <typename Bits>
Bits ones(uint32_t count) {
    return ~shift_left(~Bits{0}, count);
}

template <typename Bits>
Bits sign_of(const ptx::Form& form) {
    return info(form.type()).kind == ValueKind::signed_integer ? Bits{1} << (width<Bits> - 1) : 0;
}

/// Bit (4a + 2b + c) of the table is the result for bits a, b and c.
template <typename Bits>
Lanes<Bits> look_up(Recipe& recipe, uint32_t table, Lanes<Bits> a, Lanes<Bits> b, Lanes<Bits> c) {
    std::array<Bits, 8> rows{};
    for (size_t row = 0; row < rows.size(); ++row) {
        rows[row] = bit_field(table, row, 1) != 0 ? ~Bits{0} : 0;
    }
    const auto each = [rows](Bits x, Bits y, Bits z) {
        const auto pick = [](Bits selector, Bits if_set, Bits if_clear) {
            return (selector & if_set) | (~selector & if_clear);
        };
        return pick(x, pick(y, pick(z, rows[7], rows[6]), pick(z, rows[5], rows[4])),
                    pick(y, pick(z, rows[3], rows[2]), pick(z, rows[1], rows[0])));
    };
    return recipe.map(each, a, b, c);
}

template <typename Bits>
Lanes<Bits> logic(Recipe& recipe, std::string_view operation, Lanes<Bits> a, Lanes<Bits> b) {
    if (operation == "and") {
        return recipe.map(std::bit_and<Bits>(), a, b);
    }
    return operation == "or" ? recipe.map(std::bit_or<Bits>(), a, b) : recipe.map(std::bit_xor<Bits>(), a, b);
}

template <typename Bits>
Bits reversed(Bits x) {
    // Swaps halves, then quarters within halves, and so on.
    Bits low_parts = ~Bits{0};
#pragma GCC unroll 6
    for (unsigned size = width<Bits> / 2; size > 0; size /= 2) {
        low_parts ^= low_parts << size;
        x = (x >> size & low_parts) | (x << size & ~low_parts);
    }
    return x;
}

/// The 32-bit forms read only the low byte of position and length. The 64-bit forms read all of them.
template <typename Bits>
Word field_operand(Recipe& recipe, size_t index) {
    return width<Bits> == 32 ? recipe.extract(recipe.read(index), 0, 8) : recipe.read(index);
}

template <typename Bits>
Lanes<Bits> extract_field(Recipe& recipe, Word position, Word length) {
    const auto each = [sign = sign_of<Bits>(recipe.form())](Bits a, uint32_t first, uint32_t count) {
        const Bits field = shift_right(a, first, sign) & ones<Bits>(count);
        const Bits field_sign = sign == 0 ? 0 : shift_left(Bits{1}, count - 1);
        return (field ^ field_sign) - field_sign;
    };
    return recipe.map(each, recipe.read<Bits>(1), position, length);
}

template <typename Bits>
void define_for(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const std::string& opcode = form.opcode;
    const Bits sign = sign_of<Bits>(form);
    const Lanes<Bits> a = recipe.read_extended<Bits>(1);
    if (opcode == "not") {
        recipe.write(0, recipe.map(std::bit_not<Bits>(), a));
    } else if (opcode == "cnot") {
        recipe.write(0, recipe.map([](Bits x) { return x == 0; }, a));
    } else if (opcode == "shl") {
        recipe.write(0, recipe.map([](Bits x, uint32_t amount) { return shift_left(x, amount); }, a, recipe.read(2)));
    } else if (opcode == "shr") {
        recipe.write(
            0, recipe.map([sign](Bits x, uint32_t amount) { return shift_right(x, amount, sign); }, a, recipe.read(2)));
    } else if (opcode == "popc") {
        recipe.write(0, recipe.map([](Bits x) { return std::popcount(x); }, a));
    } else if (opcode == "clz") {
        recipe.write(0, recipe.map([](Bits x) { return std::countl_zero(x); }, a));
    } else if (opcode == "brev") {
        recipe.write(0, recipe.map([](Bits x) { return reversed(x); }, a));
    } else if (opcode == "bfind") {
        const auto find = [sign, mirror = form.has("shiftamt") ? 0 : width<Bits> - 1](Bits x) {
            const uint32_t zeros = std::countl_zero((x & sign) != 0 ? ~x : x);
            return zeros == width<Bits> ? UINT32_MAX : zeros ^ mirror;
        };
        recipe.write(0, recipe.map(find, a));
    } else if (opcode == "bfe") {
        recipe.write(0, extract_field<Bits>(recipe, field_operand<Bits>(recipe, 2), field_operand<Bits>(recipe, 3)));
    } else if (opcode == "bfi") {
        const auto insert = [](Bits field, Bits rest, uint32_t first, uint32_t count) {
            const Bits place = shift_left(ones<Bits>(count), first);
            return (shift_left(field, first) & place) | (rest & ~place);
        };
        recipe.write(0, recipe.map(insert, a, recipe.read<Bits>(2), field_operand<Bits>(recipe, 3),
                                   field_operand<Bits>(recipe, 4)));
    } else {
        recipe.write(0, logic(recipe, opcode, a, recipe.read<Bits>(2)));
    }
}

/// A bit count from 0 to 32, by the instruction's .clamp or .wrap.
Word limited(Recipe& recipe, size_t index) {
    const auto limit = [kept = recipe.form().has("wrap") ? 31 : UINT32_MAX](uint32_t count) {
        return std::min(count & kept, 32U);
    };
    return recipe.map(limit, recipe.read(index));
}

Word funnel_shift(Recipe& recipe) {
    const auto shift = [is_left = recipe.form().has("l")](uint32_t low, uint32_t high, uint32_t amount) {
        const uint32_t rightward = is_left ? 32 - amount : amount;
        return shift_right(low, rightward) | shift_left(high, 32 - rightward);
    };
    return recipe.map(shift, recipe.read(1), recipe.read(2), limited(recipe, 3));
}

/// The plain selector that a mode means, for each value of its low two bits.
std::array<uint32_t, 4> mode_selectors(std::string_view mode) {
    static constexpr std::pair<std::string_view, std::array<uint32_t, 4>> modes[] = {
        {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}}, {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
        {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}}, {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
        {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}}, {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}},
    };
    return std::ranges::find(modes, mode, [](const auto& entry) { return entry.first; })->second;
}

Word permute(Recipe& recipe) {
    Word selector = recipe.read(3);
    if (!recipe.form().modifiers.empty()) {
        selector = recipe.map(
            [selectors = mode_selectors(recipe.form().modifiers[0])](uint32_t c) { return selectors[c % 4]; },
            selector);
    }
    // Each nibble picks one of the eight bytes; its top bit asks for that byte's sign instead.
    const auto pick = [](uint32_t a, uint32_t b, uint32_t nibbles) {
        uint32_t result = 0;
#pragma GCC unroll 4
        for (unsigned place = 0; place < 4; ++place) {
            const uint32_t nibble = bit_field(nibbles, 4 * place, 4);
            const uint32_t byte = bit_field((nibble & 4) != 0 ? b : a, 8 * (nibble % 4), 8);
            result |= (nibble >= 8 ? (byte >> 7) * 0xff : byte) << 8 * place;
        }
        return result;
    };
    return recipe.map(pick, recipe.read(1), recipe.read(2), selector);
}

uint32_t find_nth_set(uint32_t mask, uint32_t base, uint32_t offset) {
    const bool goes_down = static_cast<int32_t>(offset) < 0;
    uint32_t wanted = goes_down ? 0 - offset : offset;
    if (static_cast<int32_t>(wanted) < 0) {
        return 0;  // The compiler's expansion overflows on the most negative offset.
    }
    if (wanted == 0) {
        return (shift_right(mask, base) & 1) != 0 ? base : UINT32_MAX;
    }
    for (uint32_t position = base; position < 32; position += goes_down ? -1 : 1) {
        if (bit_field(mask, position, 1) != 0 && --wanted == 0) {
            return position;
        }
    }
    return UINT32_MAX;
}

void three_input_logic(Recipe& recipe) {
    const Word result = look_up(recipe, recipe.operand(4).front().bits, recipe.read(1), recipe.read(2), recipe.read(3));
    recipe.write(0, result);
    if (const std::string_view operation = recipe.form().which({"and", "or"}); !operation.empty()) {
        const Word is_set = recipe.map([](uint32_t x) { return x != 0; }, result);
        recipe.write_paired_predicate(logic(recipe, operation, is_set, recipe.read(5)));
    }
}

}  // namespace

void define_bits(Recipe& recipe) {
    const std::string& opcode = recipe.form().opcode;
    if (opcode == "lop3") {
        three_input_logic(recipe);
    } else if (opcode == "shf") {
        recipe.write(0, funnel_shift(recipe));
    } else if (opcode == "prmt") {
        recipe.write(0, permute(recipe));
    } else if (opcode == "fns") {
        recipe.write(0, recipe.map(&find_nth_set, recipe.read(1), recipe.read(2), recipe.read(3)));
    } else if (opcode == "bmsk") {
        const auto mask = [](uint32_t first, uint32_t count) { return shift_left(ones<uint32_t>(count), first); };
        recipe.write(0, recipe.map(mask, limited(recipe, 1), limited(recipe, 2)));
    } else if (opcode == "szext") {
        recipe.write(0, extract_field<uint32_t>(recipe, recipe.constant(0), limited(recipe, 2)));
    } else {
        with_lane_type(recipe.form().type(), [&]<typename Bits>(Bits) { define_for<Bits>(recipe); });
    }
}

}  // namespace assay::model
