#include <fmt/format.h>

#include "replay/fixtures.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

class Merge : public OnEachDevice {
protected:
    /// Returns the parts' files.
    std::vector<std::string> run_shards(std::vector<std::string> command, unsigned count,
                                        const std::string& stem = "part") {
        std::vector<std::string> parts;
        command.insert(command.end(), {"--shard", "", "-o", ""});
        for (unsigned number = count; number != 0; --number) {
            command.end()[-3] = fmt::format("{}/{}", number, count);
            command.back() = parts.emplace_back(folder.path(stem + std::to_string(number)));
            const Outcome outcome = run_assay(command);
            EXPECT_LE(outcome.status, 1) << outcome.err;
        }
        return parts;
    }

    static Outcome with(std::vector<std::string> command, const std::vector<std::string>& more) {
        command.insert(command.end(), more.begin(), more.end());
        return run_assay(command);
    }
};

TEST_P(Merge, GivesExactlyTheWholeReport) {
    const std::string source = folder.write("f.c", "#include <math.h>\nfloat f(float a) { return 1 / a; }") + ":f";
    std::string rows;
    for (int row = 0; row < 100000; ++row) {
        rows += fmt::format("{}\n", row);
    }
    const std::vector<std::vector<std::string>> jobs = {
        {"rcp.approx.f32 d, a", "rcp.rn.f32 d, a", "--all", "--range", "a=1:1.13", "--path", "fused"},
        {"cvt.u32.u16 t, a; shfl.sync.up.b32 d, t, 1, 0, -1", "mov.u32 d, %ctaid.x; cvt.u32.u16 t, a; add.u32 d, d, t",
         "--random", "300001"},
        {"rcp.approx.f32 d, a", "rcp.rn.f32 d, a", "--rows", folder.write("rows", rows)},
        {"rcp.approx.ftz.f32 d, a", "--host", source, "--random", "70000", "--ulp", "0"},
        {"sin.approx.f32 d, a", "--exact", "sin", "--all", "--range", "a=1.56:1.58"}};
    for (std::vector<std::string> job : jobs) {
        job.insert(job.begin(), "diff");
        job.insert(job.end(), {"-d", device->info().id, "--timeout", "300"});
        std::vector<std::string> merge = run_shards(job, 3);
        merge.insert(merge.begin(), "merge");
        for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{{"--format", "json"}, {}}) {
            const Outcome whole = with(job, flags);
            const Outcome merged = with(merge, flags);
            EXPECT_EQ(merged.status, 1) << merged.err;
            EXPECT_EQ(merged.out, whole.out);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Devices, Merge, testing::Values("model", "cuda"), [](const auto& run) { return run.param; });

using MergeOnModel = Merge;

TEST_P(MergeOnModel, RefusesGapsOverlapsAndOtherJobs) {
    std::vector<std::string> job = {"diff", "not.b16 d, a", "neg.s16 d, a", "--all", "-d", "model"};
    const std::vector<std::string> halves = run_shards(job, 2, "half");
    const std::vector<std::string> thirds = run_shards(job, 3, "third");
    job.insert(job.end(), {"--ulp", "1"});
    const std::vector<std::string> tolerant = run_shards(job, 2, "tolerant");
    expect_outcome(run_assay({"merge", thirds[0], thirds[2]}), 2, "--shard 2/3");
    expect_outcome(run_assay({"merge", halves[0], halves[1], halves[0]}), 2, "overlap");
    expect_outcome(run_assay({"merge", halves[0], thirds[2]}), 2, "overlap");
    expect_outcome(run_assay({"merge", halves[0], tolerant[1]}), 2, "tolerance");
    expect_outcome(run_assay({"merge", halves[0], folder.write("whole.json", with(job, {"--format", "json"}).out)}), 2,
                   "not a part");
    expect_outcome(with(job, {"--shard", "0/2"}), 2, "K of --shard");
    EXPECT_EQ(nlohmann::json::parse(folder.read("half1"))["exhaustive"], false);
}

TEST_P(MergeOnModel, JoinsRecordingsMadeUnderGnuParallel) {
    if (!find_program("parallel")) {
        GTEST_SKIP() << "GNU parallel is not here";
    }
    std::string suite = "inputs = all\n";
    for (const std::string name : {"abs.f16", "abs.bf16", "neg.s16", "abs.s16", "not.b16"}) {
        suite += fmt::format("[{0}]\ncode = {0} d, a\n", name);
    }
    const std::vector<std::string> job = {
        "record", folder.write("five.suite", suite), "--only", "abs.*16", "--only", "not.b16", "-d", "model"};
    std::vector<std::string> command = {"env", "PARALLEL_HOME=" + folder.path("home"), "parallel", "--quote",
                                        program_path()};
    command.insert(command.end(), job.begin(), job.end());
    command.insert(command.end(), {"--shard", "{}/3", "-o", folder.path("part{}"), ":::", "1", "2", "3"});
    const ProcessResult parallel = run_process(command);
    ASSERT_EQ(parallel.status, 0) << parallel.output;
    expect_outcome(with(job, {"-o", folder.path("whole")}), 0, "recorded");

    const std::vector<std::string> merge = {"merge", folder.path("part2"), folder.path("part1"), "-o",
                                            folder.path("merged")};
    expect_outcome(run_assay(merge), 2, "gap");
    expect_outcome(with(merge, {folder.path("part3")}), 0, "recorded");
    EXPECT_EQ(folder.read("merged"), folder.read("whole"));
    expect_outcome(with(merge, {folder.path("part3")}), 2, "--force");
}

INSTANTIATE_TEST_SUITE_P(Devices, MergeOnModel, testing::Values("model"), [](const auto& run) { return run.param; });

}  // namespace
}  // namespace assay::test
