#include <array>
#include <optional>

#include "model/sass/families/families.hpp"
#include "model/sass/linear_sums.hpp"
#include "number/operations/short_forms.hpp"

namespace assay::model::sm90 {
namespace {

void define_logic(Builder& builder) {
    const WordTerm result =
        op::logic_of_three(builder.operand(5).value, builder.raw(2), builder.raw(3), builder.raw(4));
    builder.write(1, result);
    if (!builder.operand(0).is_fixed()) {
        builder.write(0, op::combine(builder.has("PAND") ? op::Logic::both : op::Logic::either, op::is_not_zero(result),
                                     builder.read(6)));
    }
}

void define_permutation(Builder& builder) {
    using Selectors = std::optional<std::array<uint32_t, 4>>;
    const auto selectors = builder.choose<Selectors>({{"F4E", {{0x3210, 0x4321, 0x5432, 0x6543}}},
                                                      {"B4E", {{0x5670, 0x6701, 0x7012, 0x0123}}},
                                                      {"RC8", {{0x0000, 0x1111, 0x2222, 0x3333}}},
                                                      {"ECL", {{0x3210, 0x3211, 0x3222, 0x3333}}},
                                                      {"ECR", {{0x0000, 0x1110, 0x2210, 0x3210}}},
                                                      {"RC16", {{0x1010, 0x3232, 0x1010, 0x3232}}}},
                                                     std::nullopt);
    builder.write(0, op::permute_bytes(builder.raw(1), builder.raw(3),
                                       selectors ? op::one_of_four(*selectors, builder.raw(2)) : builder.raw(2)));
}

void define_shift(Builder& builder) {
    const op::PairShift mode{
        builder.has("L"),
        builder.has("W"),
        {builder.has("S64") || builder.has("U64") ? 64U : 32U, builder.has("S64") || builder.has("S32")},
        builder.has("HI")};
    const WordTerm low = builder.raw(1);
    const WordTerm high = builder.raw(3);
    const Operand& amount = builder.operand(2);
    if (amount.kind != Operand::Kind::immediate || amount.value <= 0 || amount.value >= 32) {
        return builder.write(0, mode.format.bits == 32 ? op::shift_pair_within_word(mode, low, high, builder.raw(2))
                                                       : op::shift_pair(mode, low, high, builder.raw(2)));
    }
    const auto places = static_cast<unsigned>(amount.value);
    builder.write(0, op::shift_pair_by(mode, places, low, high));
    const std::optional<Word> result = builder.destination(builder.operand(0));
    if (mode.is_left && mode.gives_high_word) {
        add_sum_shortcut(builder, {{.value = low, .shift = places}, {.value = high, .shift = places + 32}},
                         {.high = result});
    } else if (mode.is_left) {
        add_sum_shortcut(builder, {{.value = low, .shift = places}}, {result});
    } else if (mode.gives_high_word) {
        add_sum_shortcut(builder, {{.value = high, .shift = 32 - places, .is_signed = mode.format.is_signed}},
                         {.high = result});
    }
}

void define_extension(Builder& builder) {
    builder.write(0, op::extract_field(builder.integer_format(), builder.raw(1), builder.constant(0),
                                       op::limit_count(builder.has("W"), builder.raw(2))));
}

void define_mask(Builder& builder) {
    builder.write(0, op::field_mask(op::limit_count(builder.has("W"), builder.raw(1)),
                                    op::limit_count(builder.has("W"), builder.raw(2))));
}

void define_highest_bit(Builder& builder) {
    builder.write(0, op::find_highest_bit(builder.integer_format(), builder.has("SH"), builder.read(1)));
}

void define_reversal(Builder& builder) {
    builder.write(0, op::reverse_bits(builder.raw(1)));
}

void define_count(Builder& builder) {
    builder.write(0, op::count_ones(builder.read(1)));
}

}  // namespace

Definitions bit_instructions() {
    static constexpr Definition all[] = {
        {"LOP3", define_logic}, {"PRMT", define_permutation}, {"SHF", define_shift},     {"SGXT", define_extension},
        {"BMSK", define_mask},  {"FLO", define_highest_bit},  {"BREV", define_reversal}, {"POPC", define_count}};
    return all;
}

}  // namespace assay::model::sm90
