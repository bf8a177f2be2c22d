#include <fmt/format.h>

#include <random>

#include "harness.hpp"

namespace assay::test {
namespace {

std::string signature(const std::string& code, const SnippetOptions& options = {}) {
    const Snippet snippet(code, options);
    std::string text;
    for (const Column& input : snippet.inputs()) {
        text += fmt::format("{}:{} ", input.name, info(input.type).name);
    }
    text += "->";
    for (const Column& output : snippet.outputs()) {
        text += fmt::format(" {}:{}", output.name, info(output.type).name);
    }
    return text;
}

std::string refusal(const std::string& code, const SnippetOptions& options = {}) {
    return failure_of([&] { Probe(open_device("model:ptx"), Snippet(code, options)); });
}

TEST(Snippet, InfersOperands) {
    EXPECT_EQ(signature("fma.rn.f32 d, c, b, a"), "c:f32 b:f32 a:f32 -> d:f32");
    EXPECT_EQ(signature("div.full.f32 q, a, b; cvt.rzi.s32.f32 n, q;"), "a:f32 b:f32 -> n:s32");
    EXPECT_EQ(signature("add.f32 a, a, 1.0"), "a:f32 -> a:f32");
    EXPECT_EQ(signature("mul.wide.s16 d, a, b"), "a:s16 b:s16 -> d:s32");
    EXPECT_EQ(signature("setp.lt.and.f64 p|q, a, b, !c"), "a:f64 b:f64 c:pred -> p:pred q:pred");
    EXPECT_EQ(signature("mov.b32 t, a; add.f32 d, t, a"), "a:f32 -> d:f32");
    EXPECT_EQ(signature("mov.b64 {lo, _}, x"), "x:b64 -> lo:b32");
    EXPECT_EQ(signature("@p neg.s32 d, a"), "p:pred a:s32 -> d:s32");
    EXPECT_EQ(signature("cvt.rzi.s8.f32 d, a"), "a:f32 -> d:s8");
    EXPECT_EQ(signature(".reg .b32 d; cvt.rzi.s8.f32 d, a"), "a:f32 -> d:s32");
    EXPECT_EQ(signature(".reg .f32 %f<3>; mov.b32 %f2, %f1"), "%f1:f32 -> %f2:f32");
    EXPECT_EQ(signature("{ .reg .b32 t; not.b32 t, a; } mov.u32 d, %laneid"), "a:b32 -> d:u32");
    EXPECT_EQ(signature("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {d,e}, {a,b}, {c}, {f,f}"),
              "a:f16x2 b:f16x2 c:f16x2 f:f16x2 -> d:f16x2 e:f16x2");
}

TEST(Snippet, TakesNamedOperands) {
    EXPECT_EQ(signature("mul.f32 t, a, b; neg.f32 d, t", {{{"b", "a"}}, {{"t", "d"}}}), "b:f32 a:f32 -> t:f32 d:f32");
    EXPECT_EQ(signature("not.b32 d, a", {{{"a:bf16x2"}}, {{"d:f32"}}}), "a:bf16x2 -> d:f32");
    EXPECT_EQ(signature(".reg .u64 a, d; novel.u64 d, a", {{{"a"}}, {{"d"}}}), "a:u64 -> d:u64");
    EXPECT_THAT(refusal("not.b32 d, a", {{{"x"}}}), fails(2, "--in names 'x'"));
    EXPECT_THAT(refusal("not.b32 d, a", {{{"a:f64"}}}), fails(2, "32 bits"));
    EXPECT_THAT(refusal(".reg .u64 a, d; novel.u64 d, a", {{{"a"}}, {{"d"}}}), fails(4, "column 17", "novel"));
}

TEST(Snippet, AcceptsWhatPeoplePaste) {
    EXPECT_EQ(signature("\ufeffadd.f32\u00a0d, a, \u22121.0; // note\r\n/* more */"), "a:f32 -> d:f32");
    EXPECT_EQ(signature("add.f32.ftz.rz d,a,b;;"), "a:f32 b:f32 -> d:f32");
}

TEST(Snippet, ErrorsNameCauseAndPlace) {
    EXPECT_THAT(refusal("add.f32 d, a, b;\n  fmaa.rn.f32 e, a, b, d"),
                fails(4, "line 2, column 3", "nearest known is 'fma'"));
    EXPECT_THAT(refusal("add.rq.f32 d, a, b"), fails(4, "unknown modifier '.rq'", ".rz"));
    EXPECT_THAT(refusal("fma.f32 d, a, b, c"), fails(4, "missing", ".rn"));
    EXPECT_THAT(refusal("mov.u32 d, %pm0"), fails(4, "line 1", "%pm0"));
    EXPECT_THAT(refusal("add.f32 d, a"), fails(2, "takes 3 operands"));
    EXPECT_THAT(refusal("add.f32 d, a, b\nadd.f32 e, a, b"), fails(2, "line 2", "';'"));
    EXPECT_THAT(refusal("add.f32 d, a, b; add.f64 e, d, c"), fails(2, "column 29", "32 bits wide"));
    EXPECT_THAT(refusal("add.f32 d, a, 1"), fails(2, "column 15", "1.0"));
    EXPECT_THAT(refusal(".reg .u32 a; add.f32 d, a, a"), fails(2, "declared .u32"));
    EXPECT_THAT(refusal("add.f32 1.0, a, b"), fails(2, "must be a register"));
    EXPECT_THAT(refusal("bra nowhere"), fails(2, "no label 'nowhere'"));
    EXPECT_THAT(refusal("{ not.b32 d, a"), fails(2, "never closed"));
    EXPECT_THAT(refusal("not.b32 d, a; }"), fails(2, "closes nothing"));
    EXPECT_THAT(refusal("not.b32 %_row, a"), fails(2, "wrapper"));
    EXPECT_THAT(refusal("add.u32 d, a, 1 / 0"), fails(2, "no result"));
    EXPECT_THAT(refusal("// nothing"), fails(2, "no instruction"));
    EXPECT_THAT(refusal(".shared .b8 s[4000000000]; mov.u32 d, s"), fails(2, "limit"));
}

TEST(Snippet, TakesAllUpToItsLimits) {
    const auto nested = [](size_t depth) {
        return std::string(depth, '{') + "not.b32 d, a;" + std::string(depth, '}');
    };
    EXPECT_EQ(refusal(nested(256)), "no error");
    EXPECT_THAT(refusal(nested(257)), fails(2, "nesting", "256"));
    EXPECT_THAT(refusal("add.u32 d, a, " + std::string(100000, '(')), fails(2, "nesting"));

    std::string longest = "mov.u32 r0, a;\n";
    uint64_t steps = 0;
    for (; longest.size() + 100 < Snippet::largest_bytes; ++steps) {
        longest += fmt::format("add.u32 r{}, r{}, 1;\n", steps + 1, steps);
    }
    longest += fmt::format("mov.u32 d, r{};", steps);
    EXPECT_THAT(by_thread(open_device("model"), longest, 2), ElementsAre(steps, steps + 1));
    EXPECT_THAT(refusal(longest + std::string(100, ' ')), fails(2, "1 MiB"));
}

TEST(Snippet, MutationsRunOrGetAnError) {
    const std::string seeds[] = {
        ".reg .v2 .f32 v; .shared .align 4 .b8 s[64]; L: @!p ld.shared.v2.f32 v, [s+8]; { add.f32 d, v.x, 0f3f800000; "
        "} @q bra L",
        "vadd.s32.u32.s32.sat d.b1, a.h0, b, c; vadd2.u32.u32.u32 e.h1, a.h21, b, c; shfl.sync.up.b32 d|p, a, "
        "(1<<2)-1, 0, -1",
        ".const .u32 t[2] = {1, 2}; T: .branchtargets A, B; brx.idx i, T; A: ld.const.u32 d, [t]; B: mov.b64 w, {d, "
        "d}; bar.sync 0",
    };
    const std::shared_ptr<Device> model = open_device("model");
    std::mt19937 random(1);
    int accepted = 0;
    for (int round = 0; round < 3000; ++round) {
        std::string code = seeds[round % std::size(seeds)];
        for (unsigned edits = 1 + random() % 2; edits > 0; --edits) {
            const std::string piece = code.substr(random() % code.size(), random() % 4);
            code.replace(random() % code.size(), random() % 4, piece);
        }
        const std::string outcome = failure_of([&] {
            const Probe probe(model, Snippet(code), {.group_size = 32, .timeout = Seconds(0.002)});
            static_cast<void>(probe.run(probe.make_inputs(3)));
        });
        accepted += outcome == "no error" ? 1 : 0;
    }
    EXPECT_THAT(accepted, AllOf(testing::Gt(50), testing::Lt(2000)));
}

}  // namespace
}  // namespace assay::test
