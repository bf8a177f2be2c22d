// Raw words on the chip and on the model. Every word here is one that ptxas makes, or differs from one only in a known
// field.

#include <nlohmann/json.hpp>

#include "assay/diff.hpp"
#include "harness.hpp"
#include "jobs/run/register_run.hpp"
#include "lang/sass/disassemble.hpp"
#include "sass_words.hpp"

namespace assay::test {
namespace {

class Sass : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        gpu = GetParam() == "model" ? open_device("model") : hopper_gpu();
        if (!gpu) {
            GTEST_SKIP() << "there is no Hopper GPU here";
        }
    }

    void expect_ex2(const std::string& word) {
        const DiffReport report = diff(Probe(gpu, Snippet(word, {{{"R0:f32"}}, {{"R1:f32"}}})),
                                       Probe(gpu, Snippet("ex2.approx.ftz.f32 d, a")),
                                       SweepOptions{.ranges = {{"R0", {0x3f000000, 0x40000000}}}});
        EXPECT_EQ(report.different, 0);
        EXPECT_TRUE(report.exhaustive);
    }

    TemporaryFolder folder;
    std::shared_ptr<Device> gpu;
};

TEST_P(Sass, WaitsForAResultWithOrWithoutAScoreboard) {
    expect_ex2(ex2_word);
    expect_ex2("0x000fe200000008000000000000017308");
}

TEST_P(Sass, CarriesEveryWidthThereAndBack) {
    for (const uint32_t group_size : {1, 100, 256, 300, 1024}) {
        const std::vector<std::string> names = {
            "R0:u8", "R1:f16", "R2:f64", "P0", "R55", "P6", group_size <= 256 ? "R245" : "R9"};
        const Probe probe(gpu, Snippet(nop_word, {names, names}), {.group_size = group_size});
        Rows inputs = probe.make_inputs(3000);
        for (size_t cell = 0; cell < inputs.size() * names.size(); ++cell) {
            const size_t column = cell % names.size();
            inputs.set(cell / names.size(), column,
                       cell * 0x9e3779b97f4a7c15 >> (64 - info(inputs.columns()[column].type).bits));
        }
        EXPECT_TRUE(std::ranges::equal(probe.run(inputs).storage(), inputs.storage())) << group_size;
    }
}

TEST_P(Sass, StartsFromZerosAndEndsTheSnippetAtAnExit) {
    const Probe probe(gpu, Snippet(exit_word + " " + ex2_word, {.inputs = {{"P0"}}, .registers = 246}));
    Rows inputs = probe.make_inputs(2);
    inputs.set(1, 0, 1);
    const Rows changed = run_registers(probe, inputs, true).outputs;
    ASSERT_THAT(changed.columns(), ElementsAre(Column{"R1"}));
    EXPECT_THAT(changed.as<float>(0), ElementsAre(0, 1));
}

TEST_P(Sass, RunsAWholeCompiledKernelOnTheScratchBuffers) {
    const std::shared_ptr<Device> compiler = gpu->info().is_hardware ? gpu : try_device("model");
    if (!compiler) {
        GTEST_SKIP() << "there is no ptxas here";
    }
    const Probe compiled(compiler, Snippet(R"(.shared .b32 cells[64]; mov.u32 t, %tid.x; mov.u32 base, cells;
        mad.lo.u32 own, t, 4, base; st.shared.u32 [own], a; bar.sync 3;
        xor.b32 t, t, 63; mad.lo.u32 other, t, 4, base; ld.shared.u32 d, [other])",
                                           {.outputs = {{"d"}}}));
    const Probe pasted(gpu, Snippet(sass::list_instructions(compiled.machine_code()).value()),
                       {.group_size = 64, .shared_bytes = 256});
    Scratch scratch{};
    scratch[0][1] = 77;
    Rows outputs;
    pasted.run(pasted.make_inputs(64), outputs, scratch);
    EXPECT_EQ(scratch[1][62], 77);
}

TEST_P(Sass, WorksAgainAfterATrapAndAnIllegalRegister) {
    const auto failure = [&](const std::string& word) {
        const Probe probe(gpu, Snippet(word), {.group_size = 1024});
        return failure_of([&] { static_cast<void>(probe.run(probe.make_inputs(1))); });
    };
    EXPECT_THAT(failure(trap_word), fails(3, gpu->info().is_hardware ? "CUDA error" : "trapped"));
    EXPECT_THAT(failure("0x000e2200000008000000000000c87308"),
                fails(3, gpu->info().is_hardware ? "illegal instruction" : "register beyond"));  // MUFU.EX2 R200, R0
    expect_ex2(ex2_word);
}

TEST_P(Sass, VariesAFieldInRunAndDiff) {
    // The field chooses the function: 2 is EX2, 3 LG2 and 4 RCP.
    const auto run = nlohmann::json::parse(
        run_assay({"run", ex2_word, "-r", "4.0", "--vary", "74:76", "--format", "json", "-d", gpu->info().id}).out);
    const auto result = [&](int value) { return run["variants"][value]["result"]["rows"][0]["outputs"]["R1"]; };
    EXPECT_THAT((std::vector<std::string>{result(2), result(3), result(4)}),
                ElementsAre("41800000", "40000000", "3e800000"));

    const Outcome search = run_assay({"diff", ex2_word, "rcp.approx.ftz.f32 d, a", "--in", "R0", "--out", "R1",
                                      "--random", "999", "--vary", "74:76", "-d", gpu->info().id});
    EXPECT_EQ(search.status, 0);
    EXPECT_THAT(search.out, HasSubstr("= 4    0x000e2200000010000000000000017308\n    same on 999 inputs"));
    EXPECT_THAT(search.out, HasSubstr("= 2    " + ex2_word + "\n    different on"));
}

TEST_P(Sass, RunsTextWithLabelsAndComments) {
    const Probe probe(gpu, Snippet(R"(
        MOV R1, RZ  // The sum of 1 to R0.
        BSSY B0, done
        again: ISETP.EQ.AND P0, PT, R0, RZ, PT ; @P0 BRA `(.L_x_1) ;
        /*0040*/ IADD3 R1, R1.reuse, R0, RZ
        VIADD R0, R0, -1; BRA again
        .L_x_1: BSYNC B0
        done: SHFL.BFLY PT, R1, R1, 1, 0x1f)",
                                   {{{"R0"}}, {{"R1"}}}));
    EXPECT_THAT(first_outputs(probe, {{4}, {0}, {100}, {1}}), ElementsAre(0, 10, 1, 5050));
}

/// These are an H200's answers.
TEST_P(Sass, KeepsAnMbarrierAsTheChipDoes) {
    const auto after = [&](const std::string& arrival) {
        const Probe probe(gpu,
                          Snippet("UMOV UR8, 0x400; UMOV UR10, 0x1ffff6; UMOV UR11, 0x7fffd800; FENCE.VIEW.ASYNC.S; "
                                  "SYNCS.EXCH.64 URZ, [UR8], UR10; " +
                                      arrival +
                                      "; SYNCS.ARRIVE.TRANS64.A1T0 R4, [UR8], RZ; SYNCS.CCTL.IV [UR8]; "
                                      "FENCE.VIEW.ASYNC.S; LDS.64 R6, [UR8]",
                                  {{{"R0"}}, {{"R2:b64", "R4:b64", "R6:b64"}}}),
                          {.group_size = 2, .shared_bytes = 256});
        Rows inputs = probe.make_inputs(2);
        std::ranges::fill(inputs.as<uint32_t>(0), 1);
        const Rows outputs = probe.run(inputs);
        return tabulate(3, [&](uint64_t column) { return outputs.get(1, column); });
    };
    EXPECT_THAT(after("SYNCS.ARRIVE.TRANS64 R2, [UR8], R0"),
                ElementsAre(0x7fffd80000000000, 0x7fffebff00000000, 0x7ffffbffffdffff6));
    EXPECT_THAT(after("SYNCS.ARRIVE.TRANS64.OPTOUT.A1T0 R2, [UR8], RZ"),
                ElementsAre(0x7fffd80000000000, 0x7fffe80000000000, 0x7ffff800001ffffa));
    EXPECT_THAT(after("SYNCS.ARRIVE.TRANS64.TMASK.ART0 R2, [UR8], R0"),
                ElementsAre(0x7fffd80000000003, 0x7fffe80000000000, 0x7ffff800001ffff6));
    EXPECT_THAT(after("SYNCS.ARRIVE.TRANS64.RED.A0TX RZ, [UR8], R0"),
                ElementsAre(0, 0x7fffd80000000000, 0x7fffe800005ffff6));
}

TEST_P(Sass, CountsVotesAtABarrier) {
    const auto result = [&](const std::string& kind) {
        const Probe probe(gpu,
                          Snippet("BAR.RED." + kind + ".DEFER_BLOCKING 0x0, P0; B2R.RESULT R1", {{{"P0"}}, {{"R1"}}}),
                          {.group_size = 3});
        return first_outputs(probe, {{1}, {0}, {1}}).front();
    };
    EXPECT_THAT((Bits{result("AND"), result("OR"), result("POPC")}), ElementsAre(0, 0xffffffff, 2));
}

INSTANTIATE_TEST_SUITE_P(HopperGpuAndModel, Sass, testing::Values("model", "gpu"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace assay::test
