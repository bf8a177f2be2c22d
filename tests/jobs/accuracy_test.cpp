#include <fmt/format.h>

#include <cmath>
#include <random>

#include "jobs/diff/host/host_diff.hpp"
#include "number/lane_float.hpp"
#include "replay/fixtures.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

DiffFindings against(const std::string& code, const std::string& function, const SweepOptions& sweep,
                     Rounding rounding = Rounding::nearest_even) {
    const Probe probe(open_device("model"), Snippet(code));
    return diff(probe, ExactFunction(function, probe.snippet().inputs(), rounding), rounding,
                DiffInputs(Sweep(probe.snippet().inputs(), sweep), {}, true), {});
}

const SweepOptions some_rows{SweepOptions::Mode::random, 20000, 1};

TEST(Accuracy, AgreesWithInstructionsThatRoundCorrectly) {
    int number = 0;
    for (const char* mode : {"rn", "rz", "rm", "rp"}) {
        const auto rounding = static_cast<Rounding>(number++);
        for (const auto& [form, function] : std::map<std::string, std::string>{{"add.#.f32 d, a, b", "add"},
                                                                               {"fma.#.f32 d, a, b, c", "fma"},
                                                                               {"div.#.f64 d, a, b", "div"},
                                                                               {"sqrt.#.f32 d, a", "sqrt"},
                                                                               {"rcp.#.f32 d, a", "rcp"},
                                                                               {"cvt.#.f16.f64 d, a", "convert"},
                                                                               {"cvt.#.f32.s64 d, a", "convert"},
                                                                               {"cvt.#i.s16.f32 d, a", "convert"},
                                                                               {"cvt.#i.u64.f16 d, a", "convert"}}) {
            const std::string code = std::string(form).replace(form.find('#'), 1, mode);
            SweepOptions sweep = some_rows;
            if (code.find("u64") != std::string::npos) {
                sweep.ranges["a"] = {0xfc00, 0x7c00};  // Hopper's NaN does not give 0 there.
            }
            const DiffFindings findings = against(code, function, sweep, rounding);
            EXPECT_EQ(findings.report.different, 0) << code;
            EXPECT_LE(findings.accuracy->peaks[Accuracy::ulp]->error, rounding == Rounding::nearest_even ? 0.5 : 1)
                << code;
        }
    }
}

TEST(Accuracy, EstimatesAreWithinTheirMarginOfMpfr) {
    std::mt19937 random(3);
    for (const std::string_view name :
         words("exp2 exp expm1 log2 log log10 log1p sin cos tan asin acos atan sinh cosh tanh erf sqrt cbrt rcp rsqrt "
               "floor ceil trunc rint sub mul pow atan2 hypot erfc asinh acosh atanh exp10 tgamma lgamma j0 j1 y0 y1 "
               "sinpi "
               "cospi round logb fabs fmin fmax fdim copysign fmod remainder")) {
        const ExactFunction function(name, {}, Rounding::nearest_even);
        for (int round = 0; round < 2000; ++round) {
            const auto draw = [&] {
                return std::ldexp(
                    static_cast<int32_t>(random()),
                    static_cast<int>(random() % (round % 4 == 0 ? 130 : 12)) - (round % 4 == 0 ? 60 : 36));
            };
            const double x[] = {draw(), draw()};
            double estimate = 0;
            function.estimate({&x[0], &x[1], &x[1]}, &estimate, 1);
            const ExactValue exact(function, std::array{ValueType::f64, ValueType::f64},
                                   std::bit_cast<std::array<uint64_t, 2>>(x), Rounding::nearest_even, ValueType::f64);
            if (as_bits(estimate) == as_bits(no_estimate)) {
                continue;
            }
            ASSERT_EQ(std::isnan(estimate), exact.is_nan()) << name << " of " << x[0];
            if (std::abs(std::logb(estimate)) < 800) {
                ASSERT_LE(exact.errors_of(std::bit_cast<uint64_t>(estimate)).relative, function.estimate_error / 16)
                    << name << " of " << x[0];
            }
        }
    }
}

TEST(Accuracy, MeasuresAnErrorThatIsKnown) {
    // At 3, the result is 3 ulp of 2^-22 too high, and the next is lower again.
    const DiffFindings findings = against("setp.eq.f32 p, a, 3.0; mov.f32 d, a; @p add.f32 d, a, 0f35400000", "convert",
                                          {.ranges = {{"a", {0x40300000, 0x40500000}}}});
    const Accuracy& accuracy = *findings.accuracy;
    EXPECT_EQ(accuracy.peaks[Accuracy::ulp]->error, 3);
    EXPECT_EQ(accuracy.peaks[Accuracy::absolute]->error, 0x3p-22);
    EXPECT_EQ(accuracy.peaks[Accuracy::relative]->error, 0x1p-22);
    EXPECT_THAT(accuracy.peaks[Accuracy::relative]->inputs, ElementsAre(0x40400000));
    EXPECT_EQ(accuracy.wrong_steps, 1);
    EXPECT_THAT(accuracy.first_wrong_step->results, ElementsAre(0x40400003, 0x40400001));
}

TEST(Accuracy, CountsWrongStepsAcrossChunks) {
    const SweepOptions sweep{.ranges = {{"a", {0x3f800000, 0x3f8fffff}}}};
    EXPECT_EQ(against("neg.f32 d, a", "convert", sweep).accuracy->wrong_steps, 0xfffff);
    EXPECT_EQ(against("mov.f32 d, a", "rcp", sweep).accuracy->wrong_steps, 0xfffff);
    EXPECT_EQ(against("rcp.rn.f32 d, a", "rcp", sweep).accuracy->wrong_steps, 0);
    EXPECT_EQ(against("rcp.rn.f32 d, a", "rcp", some_rows).accuracy->wrong_steps, std::nullopt);
}

TEST(Accuracy, PlotsAndRefusesFromTheCommandLine) {
    const TemporaryFolder folder;
    const auto exact = [&](const std::string& code, const std::string& function) {
        return run_assay(
            {"diff", code, "--exact", function, "--all", "-d", "model", "--plot", folder.path("plot.svg")});
    };
    expect_outcome(exact("ex2.approx.f16 d, a /* <b> */", "exp2"), 1, "correctly rounded");
    EXPECT_THAT(folder.read("plot.svg"), AllOf(HasSubstr("</svg>"), Not(HasSubstr("<b>"))));
    expect_outcome(exact("ex2.approx.f16 d, a", "exp3"), 2, "no function or input 'exp3'");
    expect_outcome(exact("ex2.approx.f16 d, a", "div"), 2, "takes 2 inputs");
    expect_outcome(exact("ex2.approx.f16x2 d, a", "exp2"), 2, "single numbers");
}

}  // namespace
}  // namespace assay::test
