#include "lang/sass/layout.hpp"
#include "model/sass/families/families.hpp"
#include "model/sass/families/tests.hpp"
#include "number/operations/conversions.hpp"
#include "number/operations/float_variants.hpp"

namespace assay::model::sm90 {
namespace {

/// One of the two lanes of an instruction on pairs: 0 is the low half.
struct HalfLane {
    Builder& builder;
    unsigned half;
    FloatFormat format = sass::half_format(builder.instruction);
    op::FloatMode mode = builder.float_mode();

    [[nodiscard]] WordTerm raw(size_t number) const {
        const Operand& source = builder.operand(number);
        const unsigned usual = source.has("H0_NH1") ? 1 - half : half;
        return op::extract(builder.raw(number), 16 * (source.has("H0_H0") ? 0 : (source.has("H1_H1") ? 1 : usual)), 16);
    }

    [[nodiscard]] WordTerm read(size_t number) const {
        const Operand& source = builder.operand(number);
        const bool is_negated_first = half == 0 && source.has("H0_NH1") && !source.is_absolute;
        return op::with_sign_bit(format, source.is_absolute, source.is_negated != is_negated_first, raw(number));
    }

    [[nodiscard]] WordTerm test(size_t first) const {
        return op::compare(format, mode, relations_of(builder), read(first), read(first + 1));
    }
};

/// As when the source code had no pairs.
bool has_equal_halves(const Builder& builder) {
    return std::all_of(builder.instruction.operands.begin() + 1, builder.instruction.operands.end(),
                       [](const Operand& source) {
                           return source.is_predicate() || (source.is_fixed() && !source.has("H0_NH1")) ||
                                  source.has("H0_H0") || source.has("H1_H1");
                       });
}

template <typename Compute>
WordTerm on_both_halves(Builder& builder, const Compute& compute) {
    const WordTerm low = compute(HalfLane{builder, 0});
    return op::pack<WordTerm>({low, has_equal_halves(builder) ? low : compute(HalfLane{builder, 1})}, 16);
}

/// With .F32, it only widens one half.
void define_half_sum(Builder& builder) {
    if (builder.has("F32")) {
        const HalfLane lane{builder, 0};
        return builder.write(0, op::apply_clamp(lane.mode.clamp, f32_format,
                                                op::with_canonical_nan(op::widen(f16_format, lane.read(2)))));
    }
    builder.write(0, on_both_halves(builder, [](HalfLane lane) {
                      return op::float_sum(lane.format, lane.mode, op::Sum::add, lane.read(1), lane.read(2));
                  }));
}

void define_half_product(Builder& builder) {
    builder.write(0, on_both_halves(builder, [](HalfLane lane) {
                      return op::multiply(lane.format, lane.mode, lane.read(1), lane.read(2));
                  }));
}

void define_half_fused(Builder& builder) {
    const auto fused = [&](HalfLane lane) {
        const WordTerm a = lane.read(1);
        const WordTerm b = lane.read(2);
        const WordTerm result = op::fma(lane.format, lane.mode, a, b, lane.read(3));
        return builder.has("OOB") ? op::zero_if_out_of_bounds(a, b, result) : result;
    };
    builder.write(0, on_both_halves(builder, fused));
}

/// Of two or of three.
void define_half_extreme(Builder& builder) {
    const auto extreme = [&](op::Extreme which) {
        return on_both_halves(builder, [&](HalfLane lane) {
            WordTerm result = lane.read(1);
            for (size_t number = 2; number < builder.last(); ++number) {
                result =
                    op::extreme(lane.format, {which, lane.mode.flushes, builder.has("NAN")}, result, lane.read(number));
            }
            return builder.has("XORSIGN") ? op::with_sign_of_product(lane.format, result, lane.raw(1), lane.raw(2))
                                          : result;
        });
    };
    builder.write(0, chosen_extreme(builder, extreme));
}

void define_half_set(Builder& builder) {
    const auto set = [&](HalfLane lane) {
        return op::bits_if(builder.has("BF") ? lane.format.one() : UINT16_MAX, combined(builder, lane.test(1), 3));
    };
    builder.write(0, on_both_halves(builder, set));
}

/// Each half has a predicate, unless .H_AND makes one test of both.
void define_half_test(Builder& builder) {
    const WordTerm low = HalfLane{builder, 0}.test(2);
    const WordTerm high = has_equal_halves(builder) ? low : HalfLane{builder, 1}.test(2);
    if (builder.has("H_AND")) {
        return write_outcomes(builder, op::combine(op::Logic::both, low, high));
    }
    builder.write(0, combined(builder, low, 4));
    builder.write(1, combined(builder, high, 4));
}

}  // namespace

Definitions half_instructions() {
    static constexpr Definition all[] = {{"HADD2", define_half_sum},      {"HMUL2", define_half_product},
                                         {"HFMA2", define_half_fused},    {"HMNMX2", define_half_extreme},
                                         {"VHMNMX", define_half_extreme}, {"HSET2", define_half_set},
                                         {"HSETP2", define_half_test}};
    return all;
}

}  // namespace assay::model::sm90
