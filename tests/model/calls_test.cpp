// Whole modules with what compilers put in them. tests/data has a capture of nvcc's own calls.

#include "harness.hpp"

namespace assay::test {
namespace {

class ModuleFeatures : public OnEachDevice {
protected:
    /// `body` sets d from t, the thread's index.
    Bits run(const std::string& outside, const std::string& body, uint32_t threads = 4) {
        const Module module(".version 8.0\n.target sm_90a\n.address_size 64\n" + outside + R"(
            .visible .entry k(.param .u64 out) {
            .reg .b64 p, q; .reg .b32 t, d; .reg .pred odd;
            mov.u32 t, %tid.x; and.b32 d, t, 1; setp.ne.u32 odd, d, 0; mov.u32 d, 0;)" +
                            body + "ld.param.u64 p, [out]; mad.wide.u32 p, t, 4, p; st.global.u32 [p], d; }");
        std::vector<uint32_t> words(threads);
        Launch launch{.module = module, .kernel = "k", .group = {threads}};
        launch.add_buffer({std::as_writable_bytes(std::span(words))});
        device->run(launch);
        return {words.begin(), words.end()};
    }

    const std::string fibonacci = R"(.func (.reg .b32 r) fibonacci(.reg .b32 n) {
        .reg .b32 m, other; .reg .pred is_small;
        mov.b32 r, n; setp.lt.u32 is_small, n, 2; @is_small ret;
        sub.u32 m, n, 1; call (other), fibonacci, (m); sub.u32 m, n, 2; call (r), fibonacci, (m); add.u32 r, r, other; ret; })";
};

TEST_P(ModuleFeatures, RecursesUnderAGuard) {
    EXPECT_THAT(run(fibonacci, "@!odd call (d), fibonacci, (t);", 11), ElementsAre(0, 0, 1, 0, 3, 0, 8, 0, 21, 0, 55));
}

TEST_P(ModuleFeatures, CallsThroughATableAndFollowsInitialAddresses) {
    const std::string outside = R"(
        .func (.param .b32 r) twice(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; add.u32 v, v, v; st.param.b32 [r], v; ret; }
        .func (.param .b32 r) square(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; mul.lo.u32 v, v, v; st.param.b32 [r], v; ret; }
        .const .u32 numbers[3] = {1, 2, 30};
        .global .u64 table[3] = {twice, square, generic(numbers) + 8};)";
    EXPECT_THAT(run(outside, R"(ld.global.u64 p, [table + 16]; ld.u32 d, [p]; add.u32 d, d, t;
        ld.global.u64 q, [table]; @odd ld.global.u64 q, [table + 8];
        { .param .b32 x; .param .b32 r; kind: .callprototype (.param .b32 _) _ (.param .b32 _);
          st.param.b32 [x], d; call (r), q, (x), kind; ld.param.b32 d, [r]; })"),
                ElementsAre(60, 961, 64, 1089));
}

TEST_P(ModuleFeatures, IgnoresCacheHints) {
    EXPECT_THAT(run(".global .u32 seven = 7;",
                    "createpolicy.fractional.L2::evict_last.b64 q, 1.0; ld.global.L1::evict_last.L2::cache_hint.u32 d, "
                    "[seven], q;",
                    1),
                ElementsAre(7));
}

TEST_P(ModuleFeatures, LetsARegisterHideAFunction) {
    EXPECT_THAT(run(".func v() { ret; }", ".reg .b64 v; add.u64 v, 7, 0; mov.u64 q, v; cvt.u32.u64 d, q;", 1),
                ElementsAre(7));
}

TEST_P(ModuleFeatures, StartsAllDynamicSharedArraysAtOneAddress) {
    EXPECT_THAT(run(".extern .shared .align 4 .b8 x[]; .extern .shared .align 16 .b8 y[]; .shared .b8 fixed[4];",
                    "st.volatile.shared.u8 [fixed], 1; mov.u32 d, x; .reg .b32 e; mov.u32 e, y; sub.u32 d, d, e;", 1),
                ElementsAre(0));
}

// C would pad the first row.
TEST_P(ModuleFeatures, FlattensShortInitialRowsAsPtxasDoes) {
    EXPECT_THAT(
        run(".global .u32 g[2][2] = {{1}, {2}};", "mov.u64 q, g; mad.wide.u32 q, t, 4, q; ld.global.u32 d, [q];"),
        ElementsAre(1, 2, 0, 0));
}

INSTANTIATE_TEST_SUITE_P(Devices, ModuleFeatures, testing::Values("model", "ptx", "cuda"),
                         [](const auto& run) { return run.param; });

using ModuleLimits = ModuleFeatures;

TEST_P(ModuleLimits, AreNamed) {
    EXPECT_THAT(failure_of([&] { run(fibonacci, "call (d), fibonacci, (100000);"); }), fails(3, "local memory"));
    EXPECT_THAT(failure_of([&] { run(fibonacci, "call fibonacci, (t);"); }), fails(2, "1 result and 1 parameter"));
    EXPECT_THAT(failure_of([&] { run(".extern .func other();", "call other;"); }), fails(4, "'other'"));
    EXPECT_THAT(failure_of([&] { run(".extern .func malloc();", "call malloc;"); }), fails(2, "driver's 'malloc'"));
    const std::string hiding = ".func f() { .reg .b32 x; { .reg .b32 x; call f; } ret; }";
    EXPECT_THAT(failure_of([&] { run(hiding, "call f;"); }), fails(4, "'x' hides"));
    EXPECT_THAT(run(".entry other() { .reg .b32 c; mov.u32 c, %pm0; }", "mov.b32 d, t;", 2), ElementsAre(0, 1));
}

INSTANTIATE_TEST_SUITE_P(Devices, ModuleLimits, testing::Values("ptx"), [](const auto& run) { return run.param; });

}  // namespace
}  // namespace assay::test
