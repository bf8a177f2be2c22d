// Holds the model's rounding to MPFR, a reference that owes nothing to the chip or to the host's unit.

#include <fmt/format.h>
#include <mpfr.h>

#include <cfenv>
#include <cmath>

#include "harness.hpp"
#include "number/float_format.hpp"
#include "number/sweep.hpp"

namespace assay::test {
namespace {

using Operation = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

double rounded_by_mpfr(Operation operation, const std::vector<double>& operands, FloatFormat format, mpfr_rnd_t mode) {
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(c, 53);
    mpfr_set_d(a, operands[0], mode);
    mpfr_set_d(b, operands[1 % operands.size()], mode);
    mpfr_set_d(c, operands.back(), mode);
    mpfr_t result;
    mpfr_init2(result, format.fraction_bits + 1);
    const int direction = operation(result, a, b, c, mode);

    const mpfr_exp_t lowest = mpfr_get_emin();
    const mpfr_exp_t highest = mpfr_get_emax();
    mpfr_set_emin(format.min_exponent() + 1 - static_cast<int>(format.fraction_bits));
    mpfr_set_emax(format.bias() + 1);
    mpfr_subnormalize(result, mpfr_check_range(result, direction, mode), mode);
    mpfr_set_emin(lowest);
    mpfr_set_emax(highest);
    const double value = mpfr_get_d(result, mode);
    mpfr_clear(result);
    return value;
}

void expect_correct_rounding(const std::string& code, Operation operation, mpfr_rnd_t mode,
                             const std::string& device = "model:ptx", const AmdModes& modes = {}) {
    const Probe probe(open_device(device), Snippet(code), {.amd = {modes}});
    Rows inputs = probe.make_inputs(6000);
    Sweep(inputs.columns(), {SweepOptions::Mode::random, inputs.size(), 42}).fill(0, inputs);
    const Rows outputs = probe.run(inputs);
    const FloatFormat format = float_format(outputs.columns()[0].type);
    for (size_t row = 0; row < inputs.size(); ++row) {
        std::vector<double> operands;
        for (size_t column = 0; column < inputs.columns().size(); ++column) {
            operands.push_back(to_double(float_format(inputs.columns()[column].type), inputs.get(row, column)));
        }
        const double expected = rounded_by_mpfr(operation, operands, format, mode);
        const double found = to_double(format, outputs.get(row, 0));
        ASSERT_TRUE(std::isnan(expected) ? std::isnan(found)
                                         : std::bit_cast<uint64_t>(expected) == std::bit_cast<uint64_t>(found))
            << fmt::format("{} of {:a} gave {:a}, not {:a}", code, fmt::join(operands, ", "), found, expected);
    }
}

const Operation add = [](mpfr_ptr d, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr, mpfr_rnd_t mode) {
    return mpfr_add(d, a, b, mode);
};
const Operation multiply = [](mpfr_ptr d, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr, mpfr_rnd_t mode) {
    return mpfr_mul(d, a, b, mode);
};
const Operation divide = [](mpfr_ptr d, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr, mpfr_rnd_t mode) {
    return mpfr_div(d, a, b, mode);
};
const Operation root = [](mpfr_ptr d, mpfr_srcptr a, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t mode) {
    return mpfr_sqrt(d, a, mode);
};
const Operation convert = [](mpfr_ptr d, mpfr_srcptr a, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t mode) {
    return mpfr_set(d, a, mode);
};

TEST(ModelArithmetic, RoundsAsMpfrDoes) {
    for (const auto& [name, mode] : std::map<std::string, mpfr_rnd_t>{
             {"rn", MPFR_RNDN}, {"rz", MPFR_RNDZ}, {"rm", MPFR_RNDD}, {"rp", MPFR_RNDU}}) {
        for (const std::string type : {"f16", "bf16", "f32", "f64"}) {
            const bool is_half = type.ends_with("16");
            if (!is_half || mode == MPFR_RNDN) {
                expect_correct_rounding(fmt::format("add.{}.{} d, a, b", name, type), add, mode);
                expect_correct_rounding(fmt::format("mul.{}.{} d, a, b", name, type), multiply, mode);
                expect_correct_rounding(fmt::format("fma.{}.{} d, a, b, c", name, type), mpfr_fma, mode);
            }
            if (is_half) {
                expect_correct_rounding(fmt::format("cvt.{}.{}.f32 d, a", name, type), convert, mode);
            } else {
                expect_correct_rounding(fmt::format("div.{}.{} d, a, b", name, type), divide, mode);
                expect_correct_rounding(fmt::format("sqrt.{}.{} d, a", name, type), root, mode);
            }
            if (type != "f64") {
                expect_correct_rounding(fmt::format("cvt.{}.{}.f64 d, a", name, type), convert, mode);
            }
        }
    }
}

TEST(ModelArithmetic, RoundsAmdsInstructionsAsMpfrDoes) {
    constexpr mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ};
    const TemporaryFolder cache;
    for (unsigned number = 0; number < std::size(modes); ++number) {
        const std::string device = number % 2 == 0 ? "model:gfx1036" : "model:gfx1201";
        const auto expect = [&](const std::string& code, Operation operation) {
            const bool is_single = code.find("f32 ") != std::string::npos && code.find("cvt") == std::string::npos;
            expect_correct_rounding(code, operation, modes[number], device,
                                    is_single ? AmdModes{.round32 = number} : AmdModes{.round16 = number});
        };
        for (const std::string type : {"f16", "f32", "f64"}) {
            const std::string two = type + (type == "f64" ? " v[10:11], v[4:5], v[6:7]" : " v10, v4, v5");
            expect("v_add_" + two, add);
            expect("v_mul_" + two, multiply);
            expect("v_fma_" + two + (type == "f64" ? ", v[8:9]" : ", v6"), mpfr_fma);
        }
        expect("v_cvt_f16_f32 v10, v4", convert);
    }
    expect_correct_rounding(
        "v_div_scale_f32 v8, null, v5, v5, v4; v_div_scale_f32 v9, vcc_lo, v4, v5, v4; v_rcp_f32 v11, v8;"
        "v_fma_f32 v12, -v8, v11, 1.0; v_fma_f32 v11, v12, v11, v11; v_mul_f32 v12, v9, v11; v_fma_f32 v13, -v8, v12, "
        "v9;"
        "v_fma_f32 v12, v13, v11, v12; v_fma_f32 v13, -v8, v12, v9; v_div_fmas_f32 v12, v13, v11, v12; v_div_fixup_f32 "
        "v10, v12, v5, v4",
        [](mpfr_ptr d, mpfr_srcptr denominator, mpfr_srcptr numerator, mpfr_srcptr, mpfr_rnd_t mode) {
            return mpfr_div(d, numerator, denominator, mode);
        },
        MPFR_RNDN, "model:gfx1100");
}

TEST(ModelArithmetic, IgnoresAndKeepsTheCallersRoundingMode) {
    const Probe probe(open_device("model"), Snippet("add.rn.f32 d, a, b"));
    std::fesetround(FE_UPWARD);
    const Bits sum = first_outputs(probe, {{0x3f800000, 1}});
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    EXPECT_THAT(sum, ElementsAre(0x3f800000));
}

}  // namespace
}  // namespace assay::test
