#include <array>
#include <bit>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "model/sass/families/families.hpp"
#include "model/sass/families/tests.hpp"
#include "model/sass/linear_sums.hpp"
#include "number/operations/short_forms.hpp"

namespace assay::model::sm90 {
namespace {

template <typename Bits>
Term<Bits> plus(Term<Bits> a, Term<Bits> b) {
    return each(std::plus<Bits>(), a, b);
}

Addend addend_of(Builder& builder, size_t number, unsigned shift = 0) {
    return {.value = builder.raw(number), .shift = shift, .complement = complement_of(builder.operand(number))};
}

/// Adds the carries that come in, from that operand on, to the sum and to its shortcut's addends.
template <typename Bits>
Term<Bits> with_carries_in(Builder& builder, size_t first, Term<Bits> sum, std::vector<Addend>& addends,
                           unsigned shift = 0) {
    for (size_t number = first; builder.has("X") && number <= builder.last(); ++number) {
        const Operand& carry = builder.operand(number);
        if (carry.is_fixed() && carry.is_inverted) {
            continue;
        }
        sum = plus(sum, op::resize<Bits>(builder.read(number)));
        if (carry.is_inverted) {
            addends.push_back({.value = builder.constant(1), .shift = shift});
        }
        addends.push_back({builder.raw(number), builder.constant(carry.is_inverted ? UINT32_MAX : 1), shift, true});
    }
    return sum;
}

void write_carry(Builder& builder, size_t number, WideTerm sum, uint32_t least) {
    if (!builder.operand(number).is_fixed()) {
        builder.write(number, each([least](uint64_t bits) { return bits >> 32 >= least; }, sum));
    }
}

/// A sum of more than two addends must have no operand for its carry.
void write_sum_of_two(Builder& builder, WordTerm sum, WordTerm addend) {
    builder.write(0, sum);
    if (!builder.operand(1).is_fixed()) {
        builder.write(1, each(std::less<uint32_t>(), sum, addend));
    }
}

void define_sum_of_pairs(Builder& builder) {
    if (!builder.operand(1).is_fixed() || !builder.operand(2).is_fixed()) {
        lacks("the carries of a 64-bit sum");
    }
    const auto source = [&](size_t number) {
        const WideTerm bits = builder.raw_pair(builder.operand(number));
        return builder.operand(number).is_negated ? op::negate(bits) : bits;
    };
    builder.write(0, plus(plus(source(3), source(4)), source(5)));
}

void define_sum_of_three(Builder& builder) {
    if (builder.has("64")) {
        return define_sum_of_pairs(builder);
    }
    std::vector<Addend> addends = {addend_of(builder, 3), addend_of(builder, 4), addend_of(builder, 5)};
    const SumResults results{.low = builder.destination(builder.operand(0)),
                             .carry = builder.destination(builder.operand(1)),
                             .second_carry = builder.destination(builder.operand(2))};
    const std::array complements = {addends[0].complement, addends[1].complement, addends[2].complement};
    const bool has_two_addends =
        complements == std::array<op::Complement, 3>{} && builder.operand(5).is_fixed() && !builder.has("X");
    if (results.second_carry || (results.carry && !has_two_addends)) {
        const WideTerm plain = op::long_sum(complements, builder.raw(3), builder.raw(4), builder.raw(5));
        const WideTerm sum = with_carries_in(builder, 6, plain, addends);
        builder.write(0, op::resize<uint32_t>(sum));
        write_carry(builder, 1, sum, 1);
        write_carry(builder, 2, sum, 2);
    } else {
        const WordTerm plain = op::short_sum(complements, builder.raw(3), builder.raw(4), builder.raw(5));
        write_sum_of_two(builder, with_carries_in(builder, 6, plain, addends), builder.raw(3));
    }
    add_sum_shortcut(builder, std::move(addends), results);
}

/// b, plus the low or the high word of c:a shifted to the left.
void define_shifted_sum(Builder& builder) {
    const bool is_high = builder.has("HI");
    const bool extends = builder.has("SX32");
    const size_t amount_number = is_high && !extends ? 5 : 4;
    const auto amount = static_cast<unsigned>(builder.operand(amount_number).value);
    const WordTerm a = builder.raw(2);
    const WordTerm above = extends ? op::extract(a, 31, 1, true) : (is_high ? builder.raw(4) : builder.constant(0));
    const WordTerm b = builder.raw(3);
    const auto shifted = [&] {
        const op::PairShift mode{.is_left = true, .gives_high_word = is_high};
        return amount == 0 ? (is_high ? above : a) : op::shift_pair_by(mode, amount, a, above);
    };

    const unsigned shift = is_high ? 32 : 0;
    const op::Complement of_a = complement_of(builder.operand(2));
    std::vector<Addend> addends = {{.value = a, .shift = amount, .is_signed = extends}, addend_of(builder, 3, shift)};
    const std::array complements = {of_a, addends[1].complement, op::Complement::none};
    const bool is_plain = complements == std::array<op::Complement, 3>{};
    if (builder.operand(1).is_fixed() || (is_plain && !builder.has("X"))) {
        const WordTerm plain = is_plain && !is_high
                                   ? each([amount](uint32_t x, uint32_t y) { return (x << amount) + y; }, a, b)
                                   : op::short_sum(complements, shifted(), b, builder.constant(0));
        write_sum_of_two(builder, with_carries_in(builder, amount_number + 1, plain, addends, shift), b);
    } else {
        const WideTerm plain = op::long_sum(complements, shifted(), b, builder.constant(0));
        const WideTerm sum = with_carries_in(builder, amount_number + 1, plain, addends, shift);
        builder.write(0, op::resize<uint32_t>(sum));
        write_carry(builder, 1, sum, 1);
    }

    const std::optional<Word> result = builder.destination(builder.operand(0));
    const std::optional<Word> carry = builder.destination(builder.operand(1));
    if (of_a != op::Complement::none || (is_high && (carry || builder.operand(3).is_negated))) {
        return;
    }
    if (is_high && !extends) {
        addends.push_back({.value = above, .shift = amount + shift});
    }
    addends.front().is_cut_to_word = !is_high;
    add_sum_shortcut(builder, std::move(addends),
                     is_high ? SumResults{.high = result} : SumResults{.low = result, .carry = carry});
}

WordTerm multiply_add(WordTerm a, WordTerm b, WordTerm c) {
    return each([](uint32_t x, uint32_t y, uint32_t z) { return x * y + z; }, a, b, c);
}

/// With no carry in or out, and nothing negated.
void define_plain_long_multiply_add(Builder& builder, bool is_signed) {
    const WordTerm a = builder.raw(2);
    const WordTerm b = builder.raw(3);
    const std::vector<WordTerm> c = builder.raw_run(builder.operand(4), 2);
    const auto factor = static_cast<uint32_t>(builder.operand(3).value);
    const unsigned places = std::countr_zero(factor);
    const bool shifts = builder.operand(3).kind == Operand::Kind::immediate && std::has_single_bit(factor) &&
                        places >= 1 && places <= 30;
    const WordTerm high = shifts ? op::high_word_of_shifted_sum(is_signed, places, a, c[0], c[1])
                                 : op::high_word_of_multiply_add(is_signed, a, b, c[0], c[1]);
    const bool is_high = builder.has("HI");
    is_high ? builder.write(0, high) : builder.write_run(0, {multiply_add(a, b, c[0]), high});
    const std::optional<Word> first = builder.destination(builder.operand(0));
    add_sum_shortcut(
        builder, {{a, b, 0, is_signed}, {c[0]}, {.value = c[1], .shift = 32}},
        is_high ? SumResults{.high = first} : SumResults{first, builder.destination(builder.operand(0), 1)});
}

void define_long_multiply_add(Builder& builder) {
    const bool is_signed = !builder.has("U32");
    const Operand& c = builder.operand(4);
    if (!c.is_negated && !c.is_inverted && !builder.has("X") && builder.operand(1).is_fixed()) {
        return define_plain_long_multiply_add(builder, is_signed);
    }
    const WideTerm product = op::whole_product(is_signed, builder.raw(2), builder.raw(3));
    const op::Sum sum = c.is_negated || c.is_inverted ? op::Sum::subtract : op::Sum::add;
    const WideTerm addend = builder.raw_pair(c);
    const WideTerm total = op::sum_with_carry(sum, product, addend,
                                              builder.has("X") ? builder.read(5) : builder.constant(op::no_carry(sum)));
    if (!builder.operand(1).is_fixed()) {
        builder.write(1, op::carry_out(sum, product, addend, total));
    }
    builder.has("HI") ? builder.write(0, op::high_word(total)) : builder.write(0, total);
}

void define_multiply_add(Builder& builder) {
    if (builder.has("WIDE") || builder.has("HI")) {
        return define_long_multiply_add(builder);
    }
    std::vector<Addend> addends = {{builder.raw(1), builder.raw(2)}, addend_of(builder, 3)};
    const WordTerm plain =
        builder.operand(1).is_fixed() ? builder.read(3) : multiply_add(builder.raw(1), builder.raw(2), builder.read(3));
    builder.write(0, with_carries_in(builder, 4, plain, addends));
    add_sum_shortcut(builder, std::move(addends), {builder.destination(builder.operand(0))});
}

/// With .EX it compares the high words of two numbers, and the last operand has the outcome for the low words.
void define_integer_test(Builder& builder) {
    const WordTerm a = builder.raw(2);
    const WordTerm b = builder.raw(3);
    const WordTerm holds = op::compare_words(!builder.has("U32"), relations_of(builder), a, b);
    const bool is_extended = builder.has("EX") && !builder.has("F") && !builder.has("T");
    write_outcomes(builder, is_extended
                                ? op::select(op::compare_words(false, relation::equal, a, b), builder.read(5), holds)
                                : holds);
    const Operand& other = builder.operand(4);
    const bool stands_alone = builder.has("AND") && other.is_fixed() && !other.is_inverted && !builder.has("EX");
    if (stands_alone && !builder.operand(0).is_fixed() && builder.operand(1).is_fixed()) {
        add_comparison_shortcut(builder, !builder.has("U32"), relations_of(builder), a, b,
                                builder.destination(builder.operand(0)).value());
    }
}

void define_dot_product(Builder& builder) {
    const std::vector<std::string_view>& names = builder.instruction.modifiers;
    const op::IntegerFormat of_a{builder.has("2A") ? 16U : 8U, names[names.size() - 2].starts_with('S')};
    builder.write(0, op::dot_product(of_a, {8, names.back().starts_with('S')}, builder.has("HI") ? 2 : 0,
                                     builder.raw(1), builder.raw(2), builder.raw(3)));
}

void define_magnitude(Builder& builder) {
    builder.write(0, op::magnitude(builder.raw(1)));
}

void define_distance(Builder& builder) {
    builder.write(0, op::add_distance(builder.integer_format(), builder.raw(1), builder.raw(2), builder.raw(3)));
}

void define_distances_of_bytes(Builder& builder) {
    const bool is_signed = !builder.has("U8");
    std::vector<WordTerm> distances;
    WordTerm total = builder.raw(3);
    for (unsigned first = 0; first < 32; first += 8) {
        const auto byte_of = [&](size_t number) { return op::extract(builder.raw(number), first, 8, is_signed); };
        total = op::add_distance({32, true}, byte_of(1), byte_of(2), builder.has("ACC") ? total : builder.constant(0));
        distances.push_back(total);
    }
    builder.write(0, builder.has("ACC") ? total : op::pack(distances, 8));
}

void define_plain_sum(Builder& builder) {
    if (builder.has("16x2")) {
        return builder.write(0, op::by_element(ValueType::u16x2, plus<uint32_t>, builder.raw(1), builder.raw(2)));
    }
    builder.write(0, plus(builder.raw(1), builder.read(2)));
    add_sum_shortcut(builder, {addend_of(builder, 1), addend_of(builder, 2)},
                     {builder.destination(builder.operand(0))});
}

/// Of two operands, of three, or of a sum and a third.
void define_integer_extreme(Builder& builder) {
    const auto type = builder.choose<ValueType>(
        {{"U32", ValueType::u32}, {"U16x2", ValueType::u16x2}, {"S16x2", ValueType::s16x2}}, ValueType::s32);
    const bool adds = builder.instruction.operation == "VIADDMNMX";
    const auto extreme = [&](op::Extreme which) {
        const auto of_two = [&](WordTerm a, WordTerm b) {
            const auto of_elements = [&](WordTerm x, WordTerm y) {
                return op::extreme(op::IntegerFormat::of(type), which, builder.has("RELU"), x, y);
            };
            return op::by_element(type, of_elements, a, b);
        };
        const auto sum = [&](WordTerm a, WordTerm b) {
            return plus(a, builder.operand(2).is_negated ? op::negate(b) : b);
        };
        const WordTerm first =
            adds ? op::by_element(type, sum, builder.raw(1), builder.raw(2)) : of_two(builder.raw(1), builder.raw(2));
        return builder.instruction.operation == "VIMNMX" ? first : of_two(first, builder.raw(3));
    };
    builder.write(0, chosen_extreme(builder, extreme));
}

}  // namespace

Definitions integer_instructions() {
    static constexpr Definition all[] = {{"IADD3", define_sum_of_three},      {"LEA", define_shifted_sum},
                                         {"IMAD", define_multiply_add},       {"ISETP", define_integer_test},
                                         {"IDP", define_dot_product},         {"IABS", define_magnitude},
                                         {"VABSDIFF", define_distance},       {"VABSDIFF4", define_distances_of_bytes},
                                         {"VIADD", define_plain_sum},         {"VIMNMX", define_integer_extreme},
                                         {"VIMNMX3", define_integer_extreme}, {"VIADDMNMX", define_integer_extreme}};
    return all;
}

}  // namespace assay::model::sm90
