// Captures real programs on the chip, and replays them.

#include <filesystem>

#include "harness.hpp"
#include "support/text.hpp"

namespace assay::test {
namespace {

class HopperGpuCapture : public testing::Test {
protected:
    void SetUp() override {
        if (!hopper_gpu()) {
            GTEST_SKIP() << "there is no Hopper GPU here";
        }
    }

    /// Also holds the program's output and status to those that it has on its own.
    Outcome capture(const std::vector<std::string>& program, std::vector<std::string> flags) {
        flags.insert(flags.begin(), {"capture", "--force", "-o", captures});
        flags.emplace_back("--");
        flags.insert(flags.end(), program.begin(), program.end());
        Outcome outcome = run_assay(flags);
        const ProcessResult alone = run_process(program);
        EXPECT_EQ(outcome.status, alone.status) << outcome.err;
        EXPECT_THAT(alone.output, HasSubstr(outcome.out));
        EXPECT_NE(outcome.out, "") << outcome.err;
        return outcome;
    }

    void expect_replay(const char* device, int status, const char* words) {
        const Outcome outcome = run_assay({"replay", captures, "-d", device, "--timeout", "60"});
        EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
        EXPECT_THAT(outcome.out + outcome.err, HasSubstr(words));
    }

    TemporaryFolder folder;
    const std::string captures = folder.path("captures");
};

class HopperGpuCudaProgram : public HopperGpuCapture {
protected:
    void SetUp() override {
        HopperGpuCapture::SetUp();
        if (!IsSkipped() && !std::filesystem::exists(program)) {
            GTEST_SKIP() << "build the target cuda_features_program";
        }
    }

    const std::string program = built_file("cuda_features");
};

TEST_F(HopperGpuCudaProgram, ReplaysOnTheChipAndOnTheModel) {
    for (const char* kernel : {"list", "calls", "math"}) {
        SCOPED_TRACE(kernel);
        EXPECT_THAT(capture({program, kernel}, {"--limit", "2"}).err, HasSubstr("of the program's memory"));
        expect_replay("cuda", 0, "matches the program");
        expect_replay("model", 0, "matches the program");
    }
}

TEST_F(HopperGpuCudaProgram, GetsTheProgramsAddresses) {
    // Now and then a process has those addresses in use.
    capture({program, "list"}, {});
    std::string origins;
    for (int attempt = 0; attempt < 3; ++attempt) {
        origins += run_assay({"replay", captures, "-d", "cuda"}).err;
    }
    EXPECT_THAT(origins, HasSubstr("at the program's addresses"));
}

TEST_F(HopperGpuCudaProgram, KeepsTheClusterAndTheInputsOfACrash) {
    capture({program, "cluster"}, {});
    expect_replay("cuda", 0, "matches the program");
    EXPECT_THAT(capture({program, "crash"}, {}).err, HasSubstr("has only the inputs"));
    expect_replay("cuda", 3, "address");
    expect_replay("model", 3, "thread 0 of group 0 writes 4 bytes");
}

TEST_F(HopperGpuCudaProgram, RefusesTexturesAndGraphsByName) {
    for (const char* kind : {"texture", "graph"}) {
        EXPECT_THAT(capture({program, kind}, {}).err, HasSubstr("cannot be replayed"));
        expect_replay("cuda", 4, kind);
    }
}

TEST_F(HopperGpuCudaProgram, ListsAndSkipsLaunches) {
    EXPECT_THAT(run_assay({"capture", "--list", "--", program, "list"}).out,
                HasSubstr("1         1,1,1    1,1,1    0         walk_list"));
    capture({program, "list"}, {"--kernel", "^walk", "--skip", "1"});
    EXPECT_THAT(folder.list("captures"), ElementsAre("000001-walk_list"));
}

TEST_F(HopperGpuCapture, KeepsThePtxAndCubinThatRanHoweverTheyWereLoaded) {
    for (const char* way : {"file", "library_file", "link", "namesakes"}) {
        SCOPED_TRACE(way);
        capture({"python3", source_path("tests/programs/driver_calls.py"), way}, {});
        expect_replay("cuda", 0, "matches the program");
        expect_replay("model", 0, "matches the program");
    }
}

TEST_F(HopperGpuCapture, ListsTheKernelsOfAGraphThatWasBuiltByHand) {
    const Outcome outcome =
        run_assay({"capture", "--list", "--", "python3", source_path("tests/programs/driver_calls.py"), "graph"});
    EXPECT_THAT(outcome.out, HasSubstr("fill")) << outcome.err;
}

struct Workload {
    const char* name;
    const char* package;
    const char* kernel;
};

class HopperGpuPython : public HopperGpuCapture, public testing::WithParamInterface<Workload> {};

TEST_P(HopperGpuPython, ReplaysToTheProgramsOwnBytes) {
    const auto [name, package, kernel] = GetParam();
    if (run_process({"python3", "-c", std::string("import importlib.util as u; assert u.find_spec('") + package + "')"})
            .status != 0) {
        GTEST_SKIP() << "there is no " << package << " here";
    }
    capture({"python3", source_path("tests/programs/workloads.py"), name}, {"--kernel", kernel, "--limit", "3"});
    expect_replay("cuda", 0, "matches the program");
    if (std::string_view(package) == "triton") {
        expect_replay("model", 0, "matches the program");
    }
}

INSTANTIATE_TEST_SUITE_P(HopperGpu, HopperGpuPython,
                         testing::Values(Workload{"softmax", "torch", "[Ss]oft[Mm]ax"},
                                         Workload{"in_place", "torch", "add"}, Workload{"gemm", "torch", "nvjet|gemm"},
                                         Workload{"attention", "torch", "flash|fmha|sdpa"},
                                         Workload{"triton", "triton", "matmul"}, Workload{"cupy", "cupy", "wave"}),
                         [](const auto& run) { return run.param.name; });

}  // namespace
}  // namespace assay::test
