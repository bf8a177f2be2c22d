#include <cmath>
#include <random>

#include "fixtures.hpp"
#include "fixtures/fixture.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

/// For the adder: allocation 7 gets 100 and the second and third words of allocation 3.
class PlainFixture : public OnEachDevice {
protected:
    void SetUp() override {
        OnEachDevice::SetUp();
        std::filesystem::create_directory(fixture);
        folder.write("f/manifest.txt", manifest);
        folder.write("f/args.bin", u64(1) + u64(2) + u32(100) + u32(0));
        folder.write("f/alloc-3.bin", u32s({1, 2, 3}));
        folder.write("f/alloc-7.bin", u32s({10, 20}));
    }

    Outcome replay(std::vector<std::string> flags, const std::string& code = adder) const {
        flags.insert(flags.begin(),
                     {"replay", "--fixture-dir", fixture, "--module", folder.write("k.ptx", code), "--output-dir",
                      folder.path("out"), "--device", device->info().id, "--hip-root", "/opt/rocm"});
        return run_assay(flags);
    }

    const std::string fixture = folder.path("f");
    const std::string manifest =
        "pointer 8 7 0\nkernel add\n\nnote anything\nlaunch 1 1 1 2 1 1 0\nargs 99\nalloc 7 0x7f0000000000 8\nalloc 3 "
        "0x7f0000000100 12\npointer 0 3 4\n";
};

TEST_P(PlainFixture, RunsBackToBackAndReplacesTheOutputs) {
    const Outcome outcome = replay({});
    expect_outcome(outcome, 0,
                   "REPLAY kernel=add grid=1,1,1 block=2,1,1 allocations=2 arguments=24\nPASS NATIVE_REPLAY ");
    EXPECT_EQ(folder.read("out/alloc-7.bin"), u32s({10 + 32 * 102, 20 + 32 * 103}));
    replay({"--iterations", "1"});
    EXPECT_EQ(folder.read("out/alloc-7.bin"), u32s({112, 123}));
    EXPECT_EQ(folder.read("out/alloc-3.bin"), u32s({1, 2, 3}));
}

TEST_P(PlainFixture, BenchmarksInTurnFromTheInputs) {
    const auto json = nlohmann::json::parse(replay({"--benchmark-module", folder.write("b.ptx", adder + " "),
                                                    "--iterations", "3", "--benchmark-batch", "2", "--format", "json"})
                                                .out);
    const nlohmann::json& benchmark = json["replays"][0]["benchmark"];
    std::string order;
    for (const nlohmann::json& sample : benchmark["samples"]) {
        order += sample["module"];
    }
    EXPECT_EQ(order, "abbaab");
    std::vector<double> ratios(3, 1.0);
    for (const nlohmann::json& sample : benchmark.at("samples")) {
        const double time = sample.at("valid") ? sample.at("gpu_ms").get<double>() : NAN;
        ratios.at(sample.at("pair")) *= sample["module"] == "b" ? time : 1 / time;
    }
    std::erase_if(ratios, [](double ratio) { return std::isnan(ratio); });
    ASSERT_FALSE(ratios.empty());
    std::ranges::sort(ratios);
    EXPECT_NEAR(benchmark.at("b_over_a").at("least").get<double>(), ratios[0], ratios[0] * 1e-9);
    EXPECT_NEAR(benchmark.at("b_over_a").at("most").get<double>(), ratios.back(), ratios.back() * 1e-9);
    EXPECT_EQ(folder.read("out/alloc-7.bin"), u32s({112, 123}));
    expect_outcome(replay({"--benchmark-module", folder.path("b.ptx"), "--benchmark-timing", "dispatch"}), 0,
                   "kernel=add pair=31 module=A gpu_ms=");
}

TEST_P(PlainFixture, ReportsAFault) {
    folder.write("f/manifest.txt", manifest.substr(manifest.find("kernel")));
    expect_outcome(replay({}), 3, "FAIL NATIVE_REPLAY");
    EXPECT_THAT(folder.list("out"), testing::IsEmpty());
}

TEST_P(PlainFixture, RunsTheTileChainExample) {
    const ProcessResult result = run_process({"python3", source_path("examples/tile_chain.py"), program_path(),
                                              folder.path("chain"), "-d", device->info().id});
    ASSERT_EQ(result.status, 0) << result.output;
    for (const auto validation = nlohmann::json::parse(folder.read("chain/validation.json"));
         const auto& chain : validation["chains"]) {
        // Each of at most 128 additions is off by an ulp of a sum below 64.
        EXPECT_THAT(chain["mma_against_scalar"]["max_abs"].get<double>(),
                    AllOf(testing::Gt(0), testing::Lt(128 * 0x1p-18)));
    }
}

INSTANTIATE_TEST_SUITE_P(Devices, PlainFixture, testing::Values("model", "pipe", "cuda"),
                         [](const auto& run) { return run.param; });

using LocalFixture = PlainFixture;

TEST_P(LocalFixture, TakesItsShapeAndAFirstKernelFromTheModule) {
    std::string prep = adder.substr(adder.find(".entry"));
    prep.replace(prep.find("add("), 3, "add_prep").replace(prep.find("mov.u32 t, %tid.x"), 17, "mov.u32 t, 0");
    const std::string settings = ".visible .global .u32 d4r_grid_x = 3;\n.visible .global .u32 d4r_block_z = 2;\n";
    expect_outcome(replay({}, adder + settings + prep), 2, "d4r_prep_blocks");
    expect_outcome(
        replay({"--iterations", "2"}, adder + settings + ".visible .global .u32 d4r_prep_blocks = 5;" + prep), 0,
        "grid=3,1,1 block=2,1,2");
    EXPECT_EQ(folder.read("out/alloc-7.bin"), u32s({10 + (5 * 128 + 12) * 102, 20 + 12 * 103}));
}

INSTANTIATE_TEST_SUITE_P(Devices, LocalFixture, testing::Values("model", "cuda"),
                         [](const auto& run) { return run.param; });

using FixtureOnTheModel = PlainFixture;

TEST_P(FixtureOnTheModel, KeepsItsAddressesOnlyForPointersInside) {
    const std::string follower = ptx_start + R"(.entry add(.param .u64 px, .param .u64 py) {
        .reg .b64 p; .reg .b32 v; ld.param.u64 p, [py]; ld.global.u64 p, [p]; ld.global.u32 v, [p]; st.global.u32 [p + -8], v; })";
    folder.write("f/alloc-7.bin", u64(0x7f0000000108));
    expect_outcome(replay({}, follower), 0, "PASS");
    EXPECT_EQ(folder.read("out/alloc-3.bin"), u32s({3, 2, 3}));

    folder.write("f/alloc-7.bin", u64(0));
    const std::string overrun =
        ptx_start +
        ".entry add(.param .u64 px, .param .u64 py) { .reg .b64 p; ld.param.u64 p, [py]; st.global.u32 [p + 256], 1; }";
    expect_outcome(replay({}, overrun), 3, "past the end");
    expect_outcome(replay({"--timeout", "0.05"}, ptx_start + ".entry add() { again: bra again; }"), 3, "time-out");
}

TEST_P(FixtureOnTheModel, IsRefusedByNameBeforeAnythingRuns) {
    std::filesystem::create_symlink(folder.write("elsewhere", "1234"), folder.path("f/alloc-9.bin"));
    const std::tuple<const char*, int, const char*> mistakes[] = {
        {"alloc 5 0x0 4", 2, "alloc-5.bin is missing"},
        {"alloc 3 0x0 12", 2, "line 10: allocation 3 is given twice"},
        {"alloc 9 0x0 4", 2, "leads out of the folder"},
        {"alloc ../x 0x0 4", 2, "ID is '../x'"},
        {"alloc -1 0x0 4", 2, "ID is '-1'"},
        {"alloc 4 0x0 18446744073709551616", 2, "SIZE"},
        {"pointer 0 3 12", 2, "outside allocation 3"},
        {"pointer 17 3 0", 2, "does not fit"},
        {"pointer 0 4 0", 2, "allocation 4"},
        {"pointer 0 3", 2, "pointer OFFSET ID DELTA"},
        {"launch 0 1 1 1 1 1 0", 2, "grid"},
        {"kernel other", 2, "no kernel named 'other'"},
        {"texture 8", 4, "texture"},
    };
    for (const auto& [line, status, words] : mistakes) {
        folder.write("f/manifest.txt", manifest + line);
        expect_outcome(replay({}), status, words);
    }
    folder.write("f/manifest.txt", manifest);
    expect_outcome(replay({"--iterations", "10001"}), 2, "10,000");
    expect_outcome(
        run_assay({"replay", fixture, "--module", folder.path("k.ptx"), "--output-dir", fixture, "-d", "model"}), 2,
        "inputs would be lost");
    folder.write("f/args.bin", u64(0) + u64(0));
    expect_outcome(replay({}), 2, "takes 20 bytes");
    folder.write("f/alloc-3.bin", "short");
    expect_outcome(replay({}), 2, "has 5 bytes");
}

TEST_P(FixtureOnTheModel, IsRunByTheOneLineWrapper) {
    const std::string path = "PATH=" + built_file("") + ":/usr/bin:/bin";
    const ProcessResult result = run_process({"env", path, source_path("compat/replay-probe"), "--fixture-dir", fixture,
                                              "--module", folder.write("k.ptx", adder)});
    EXPECT_THAT(result.output, HasSubstr("PASS NATIVE_REPLAY"));
}

TEST_P(FixtureOnTheModel, SurvivesDamageToItsManifestAndItsModule) {
    const std::string module = read_source("examples/tile_chain.ptx");
    std::mt19937 random(1);
    const auto damaged = [&](std::string text) {
        const std::string piece = text.substr(random() % text.size(), random() % 12);
        return text.replace(random() % text.size(), random() % 4,
                            random() % 2 == 0 ? piece : std::string(1, static_cast<char>(random())));
    };
    const auto is_clean = testing::AnyOf("no error", fails(2, ""), fails(4, ""));
    for (int round = 0; round < (is_sanitized ? 300 : 2000); ++round) {
        folder.write("f/manifest.txt", damaged(manifest));
        ASSERT_THAT(failure_of([&] { replay::read_fixture(fixture); }), is_clean);
        ASSERT_THAT(failure_of([&] { open_device("model:ptx")->compile(Module(damaged(module))); }), is_clean);
    }
}

INSTANTIATE_TEST_SUITE_P(Devices, FixtureOnTheModel, testing::Values("model"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace assay::test
