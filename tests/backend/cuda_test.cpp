#include <filesystem>
#include <utility>

#include "assay/diff.hpp"
#include "backend/cuda/compiler.hpp"
#include "harness.hpp"

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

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

TEST_F(HopperGpu, RunsAnInstructionThatTheTableLacks) {
    const Snippet snippet(".reg .b64 a, b, d, e; .reg .b128 both; mov.b128 both, {a, b}; mov.b128 {e, d}, both",
                          {{{"a", "b"}}, {{"d"}}});
    EXPECT_THAT(first_outputs(Probe(gpu, snippet), {{1, 2}}), ElementsAre(2));
}

TEST(DriverDeclarations, PtxVersionsAreThoseOfTheReleaseNotes) {
    for (const auto& [cuda_version, ptx_version] : std::map<int, std::string>{{11080, "7.8"},
                                                                              {12000, "8.0"},
                                                                              {12050, "8.5"},
                                                                              {12060, "8.5"},
                                                                              {12080, "8.7"},
                                                                              {12090, "8.8"},
                                                                              {13000, "9.0"}}) {
        EXPECT_EQ(cuda::newest_ptx_version(cuda_version), ptx_version);
    }
}

#if __has_include(<cuda.h>) && CUDA_VERSION >= 12040
/// An enumeration of cuda.h is an int in ours.
template <typename Type>
struct Plain {
    using type = std::conditional_t<std::is_enum_v<Type>, int, Type>;
};
template <typename Type>
struct Plain<Type*> {
    using type = typename Plain<Type>::type*;
};
template <typename Result, typename... Arguments>
auto plain(Result (*)(Arguments...)) -> typename Plain<Result>::type (*)(typename Plain<Arguments>::type...);

TEST(DriverDeclarations, MatchTheVendorsHeader) {
#define ASSAY_COMPARE(name, ...) \
    EXPECT_TRUE((std::is_same_v<decltype(plain(&::name)), decltype(cuda::Driver::name)>)) << #name;
    ASSAY_CUDA_ENTRY_POINTS(ASSAY_COMPARE)
    ASSAY_CUDA_NEWER_ENTRY_POINTS(ASSAY_COMPARE)

    using namespace cuda;
    const std::pair<int, int> constants[] = {
        {invalid_value, CUDA_ERROR_INVALID_VALUE},
        {out_of_memory, CUDA_ERROR_OUT_OF_MEMORY},
        {no_device, CUDA_ERROR_NO_DEVICE},
        {invalid_ptx, CUDA_ERROR_INVALID_PTX},
        {not_found, CUDA_ERROR_NOT_FOUND},
        {illegal_address, CUDA_ERROR_ILLEGAL_ADDRESS},
        {launch_out_of_resources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
        {launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT},
        {illegal_instruction, CUDA_ERROR_ILLEGAL_INSTRUCTION},
        {misaligned_address, CUDA_ERROR_MISALIGNED_ADDRESS},
        {invalid_address_space, CUDA_ERROR_INVALID_ADDRESS_SPACE},
        {launch_failed, CUDA_ERROR_LAUNCH_FAILED},
        {device_attribute_compute_capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {device_attribute_compute_capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {func_attribute_max_dynamic_shared_size_bytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
        {jit_error_log_buffer, CU_JIT_ERROR_LOG_BUFFER},
        {jit_error_log_buffer_size_bytes, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
        {jit_optimization_level, CU_JIT_OPTIMIZATION_LEVEL},
        {jit_input_ptx, CU_JIT_INPUT_PTX},
        {memhostregister_devicemap, CU_MEMHOSTREGISTER_DEVICEMAP},
        {stream_non_blocking, CU_STREAM_NON_BLOCKING},
        {launch_param_buffer_pointer_as_int, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT},
        {launch_param_buffer_size_as_int, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT},
    };
    for (const auto& [ours, theirs] : constants) {
        EXPECT_EQ(ours, theirs);
    }
}
#else
TEST(DriverDeclarations, MatchTheVendorsHeader) {
    GTEST_SKIP() << "there is no cuda.h of CUDA 12.4 or later here";
}
#endif

}  // namespace
}  // namespace assay::test
