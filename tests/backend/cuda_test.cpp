#include <filesystem>
#include <utility>

#include "assay/diff.hpp"
#include "harness.hpp"

namespace assay::test {
namespace {

/// These hold over the stand-in driver too.
class CudaBackEnd : public testing::Test {
protected:
    void SetUp() override {
        gpu = try_device("cuda");
        if (!gpu) {
            GTEST_SKIP() << "there is no NVIDIA GPU here";
        }
    }

    TemporaryFolder folder;
    std::shared_ptr<Device> gpu;
};

TEST_F(CudaBackEnd, IsTheDefaultAndIsNumbered) {
    EXPECT_EQ(open_device()->info().id, "cuda:0");
    EXPECT_EQ(open_device("0")->info().id, "cuda:0");
    EXPECT_THAT(failure_of([] { open_device("cuda:99"); }), fails(4, "cuda:99", "assay devices"));
}

TEST_F(CudaBackEnd, PointsCompilerErrorsIntoTheSnippet) {
    const Snippet snippet(".reg .b32 a, d;\nmov.b32 d, a; frobnicate.b32 d, a", {{{"a"}}, {{"d"}}});
    EXPECT_THAT(failure_of([&] { Probe(gpu, snippet); }), fails(2, "snippet, line 2, column 15", "frobnicate"));
}

TEST_F(CudaBackEnd, CachesByCodeAndLevelAndSurvivesDamage) {
    by_thread(gpu, "add.u32 d, a, 1", 1);
    by_thread(gpu, "add.u32 d, a, 1", 1, {.opt_level = 0});
    const std::vector<std::string> entries = folder.list("cache");
    ASSERT_EQ(entries.size(), 2);
    const std::string entry = "cache/" + entries[0];
    const auto written = std::filesystem::last_write_time(folder.path(entry));
    const auto run_both_afresh = [] {
        for (const int level : {0, 3}) {
            EXPECT_THAT(by_thread(open_device("cuda"), "add.u32 d, a, 1", 1, {.opt_level = level}), ElementsAre(1));
        }
    };
    run_both_afresh();
    EXPECT_EQ(std::filesystem::last_write_time(folder.path(entry)), written);

    const std::string whole = folder.read(entry);
    folder.write(entry, whole.substr(0, whole.size() / 2));
    run_both_afresh();
    EXPECT_EQ(folder.read(entry), whole);
}

TEST_F(CudaBackEnd, ReplacesItsWorkerOnlyAfterAFault) {
    const std::vector<pid_t> before = children_of(::getpid());
    by_thread(gpu, "add.u32 d, a, 1", 1);
    EXPECT_EQ(children_of(::getpid()), before);
    EXPECT_THAT(failure_of([&] { by_thread(gpu, "ld.global.u32 d, [a]", 1); }), fails(3, "address"));
    by_thread(gpu, "add.u32 d, a, 1", 1);
    EXPECT_THAT(children_of(::getpid()), AllOf(testing::SizeIs(1), Not(before)));
}

/// These need the chip.
class HopperGpu : public CudaBackEnd {
protected:
    void SetUp() override {
        CudaBackEnd::SetUp();
        if (gpu && gpu->info().target != "sm_90a") {
            GTEST_SKIP() << "the GPU is no Hopper";
        }
    }

    uint64_t differences(const char* a, const char* b) {
        const DiffReport report = diff(Probe(gpu, Snippet(a)), Probe(gpu, Snippet(b)), SweepOptions{});
        EXPECT_EQ(report.path, SweepPath::fused);
        return report.different;
    }
};

TEST_F(HopperGpu, CountsDifferencesOverAllInputs) {
    EXPECT_EQ(differences("rcp.approx.ftz.f32 d, a", "rcp.rn.f32 d, a"), 604832428);
    EXPECT_EQ(differences("ex2.approx.ftz.f32 d, a", "ex2.approx.f32 d, a"), 1703935);
    EXPECT_EQ(differences("setp.eq.u32 d, a, 0xfffffffe", "setp.lt.u32 d, a, 0"), 1);
    EXPECT_EQ(differences("setp.eq.and.u32 d, a, 7, p", "setp.lt.and.u32 d, a, 0, p"), 1);
}

TEST_F(HopperGpu, ComparesOnlyTheLowHalfOfA16BitResult) {
    // Flushed, all 2,048 zeros and subnormals are equal. Unflushed, each equals itself, and -0 equals +0.
    EXPECT_EQ(differences("set.eq.f16.f16 d, a, b", "set.eq.ftz.f16.f16 d, a, b"), 2048 * 2048 - 2048 - 2);
}

TEST_F(HopperGpu, NvidiasRuntimeStillPrintsWhatIsExpected) {
    if (!std::filesystem::exists(built_file("two_ways_nvidia"))) {
        GTEST_SKIP() << "the tests were built without CUDA's toolkit";
    }
    EXPECT_EQ(run_process({built_file("two_ways_nvidia")}).output, read_source("examples/two_ways.expected"));
}

TEST_F(HopperGpu, RunsAnInstructionThatTheTableLacks) {
    const Snippet snippet(".reg .b64 a, b, d, e; .reg .b128 both; mov.b128 both, {a, b}; mov.b128 {e, d}, both",
                          {{{"a", "b"}}, {{"d"}}});
    EXPECT_THAT(first_outputs(Probe(gpu, snippet), {{1, 2}}), ElementsAre(2));
}

}  // namespace
}  // namespace assay::test
