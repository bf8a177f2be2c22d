// Holds occupancy to NVIDIA's calculator where its header is installed, and to the driver on a Hopper GPU.

#include "resources/occupancy.hpp"

#include <filesystem>
#include <random>

#include "backend/cuda/driver.hpp"
#include "lang/toolkit.hpp"
#include "resources/containers.hpp"
#include "resources/modules.hpp"
#include "resources/samples.hpp"
#include "support/mapped_file.hpp"
#include "support/shared_library.hpp"

#if __has_include(<cuda_occupancy.h>) && __has_include(<cuda.h>)
#include <cuda.h>
#include <cuda_occupancy.h>
#endif

namespace assay::test {
namespace {

using resources::Kernel;
using resources::Occupancy;
using resources::Resource;

TEST(Occupancy, FollowsTheProgrammingGuidesArithmetic) {
    // 65,536 registers hold two blocks of 512 threads at 64 registers each, and one at 65.
    Kernel kernel{.target = "sm_80", .registers = 64};
    EXPECT_EQ(require_occupancy(kernel, {512}).blocks, 2);
    kernel.registers = 65;
    const Occupancy occupancy = require_occupancy(kernel, {512});
    EXPECT_EQ(occupancy.blocks, 1);
    EXPECT_EQ(occupancy.percent, 25);
    EXPECT_THAT(occupancy.limited_by, ElementsAre(Resource::registers));
    EXPECT_EQ(occupancy.next_step->cuts.at(0).to, 64);

    // On Hopper a block may have 227 KiB.
    kernel = {.target = "sm_90a", .registers = 32, .static_shared_bytes = 1024};
    EXPECT_TRUE(require_occupancy(kernel, {128, 226 * 1024}).needs_opt_in);
    EXPECT_EQ(require_occupancy(kernel, {128, 226 * 1024 + 1}).blocks, 0);
    EXPECT_THAT(require_occupancy(kernel, {1025}).limited_by, ElementsAre(Resource::threads));
    kernel.required_threads = 128;
    EXPECT_EQ(require_occupancy(kernel, {64}).blocks, 0);
    EXPECT_THAT(failure_of([] { require_occupancy(Kernel{.target = "sm_61"}); }), fails(4, "sm_61"));
}

TEST(Occupancy, TheNextStepIsReachedByItsCutsAndByNothingLess) {
    std::mt19937 random(1);
    const std::string targets[] = {"sm_75", "sm_86", "sm_90", "sm_120", "gfx90a", "gfx1030", "gfx1201"};
    size_t steps = 0;
    for (int round = 0; round < 5000; ++round) {
        const Kernel kernel{.target = targets[random() % std::size(targets)],
                            .registers = 1 + random() % 255,
                            .static_shared_bytes = random() % (size_t{256} << random() % 11),
                            .barriers = random() % 17,
                            .launch = {1 + random() % 1024}};
        const Occupancy before = require_occupancy(kernel);
        if (!before.next_step) {
            EXPECT_THAT(before.limited_by, testing::Contains(testing::AnyOf(Resource::warps, Resource::block_slots)));
            continue;
        }
        const auto blocks_after = [&](const Occupancy::Cut* short_one) {
            Kernel leaner = kernel;
            for (const Occupancy::Cut& cut : before.next_step->cuts) {
                const uint64_t amount = cut.to + (&cut == short_one ? 1 : 0);
                leaner.registers = cut.resource == Resource::registers ? amount : leaner.registers;
                leaner.static_shared_bytes =
                    cut.resource == Resource::shared_bytes ? amount : leaner.static_shared_bytes;
                leaner.barriers = cut.resource == Resource::barriers ? amount : leaner.barriers;
            }
            return require_occupancy(leaner).blocks;
        };
        ASSERT_GT(before.next_step->blocks, before.blocks);
        ASSERT_EQ(blocks_after(nullptr), before.next_step->blocks);
        for (const Occupancy::Cut& cut : before.next_step->cuts) {
            ASSERT_EQ(blocks_after(&cut), before.blocks);
        }
        ++steps;
    }
    EXPECT_GT(steps, 1000);
}

TEST(Occupancy, EqualsNvidiasCalculatorOnEveryGeneration) {
#if CUDA_VERSION >= 13000
    // Resident threads and KiB of shared memory, from the programming guide's table.
    const int devices[][3] = {{75, 1024, 64},   {80, 2048, 164},  {86, 1536, 100},  {87, 1536, 164},
                              {88, 1536, 100},  {89, 1536, 100},  {90, 2048, 228},  {100, 2048, 228},
                              {103, 2048, 228}, {110, 1536, 228}, {120, 1536, 100}, {121, 1536, 100}};
    std::mt19937 random(2);
    for (const auto& [architecture, resident_threads, shared_kib] : devices) {
        cudaOccDeviceProp device;
        device.computeMajor = architecture / 10;
        device.computeMinor = architecture % 10;
        device.maxThreadsPerBlock = 1024;
        device.maxThreadsPerMultiprocessor = resident_threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.warpSize = 32;
        device.numSms = 1;
        device.sharedMemPerBlock = 48 * 1024;
        device.sharedMemPerMultiprocessor = shared_kib * 1024;
        device.reservedSharedMemPerBlock = architecture >= 80 ? 1024 : 0;
        device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
        for (int round = 0; round < 20000; ++round) {
            const auto spread = [&](unsigned most) { return random() % ((most >> random() % 6) + 1); };
            const Kernel kernel{.target = fmt::format("sm_{}", architecture),
                                .registers = spread(255),
                                .static_shared_bytes = spread(1) * spread(48 << 10),
                                .barriers = spread(16),
                                .virtual_resources = spread(1) * spread(128)};
            const uint64_t threads = 1 + spread(1100);
            const uint64_t dynamic_bytes = spread(1) * (random() % (240 << 10));
            cudaOccFuncAttributes function;
            function.maxThreadsPerBlock = 1024;
            function.numRegs = static_cast<int>(kernel.registers);
            function.sharedSizeBytes = kernel.static_shared_bytes;
            function.numBlockBarriers = static_cast<int>(*kernel.barriers);
            function.virtualResourceCount = static_cast<int>(*kernel.virtual_resources);
            function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
            function.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin - kernel.static_shared_bytes;
            const cudaOccDeviceState state;
            cudaOccResult result{};
            ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state,
                                                              static_cast<int>(threads), dynamic_bytes),
                      CUDA_OCC_SUCCESS);
            ASSERT_EQ(require_occupancy(kernel, {threads, dynamic_bytes}).blocks, result.activeBlocksPerMultiprocessor)
                << kernel.target << ", round " << round;
        }
    }
#else
    GTEST_SKIP() << "there is no cuda_occupancy.h of CUDA 13 here";
#endif
}

class HopperGpuOccupancy : public testing::Test {
protected:
    void SetUp() override {
        gpu = hopper_gpu();
        if (!gpu) {
            GTEST_SKIP() << "there is no Hopper GPU here";
        }
        SharedLibrary({cuda::driver_library}, "there is no driver")
            .find(ask_driver_, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
        CUctx_st* context = nullptr;
        driver().check(driver().cuDevicePrimaryCtxRetain(&context, 0), "start");
        driver().cuCtxSetCurrent(context);
    }

    void TearDown() override {
        if (gpu) {
            driver().cuDevicePrimaryCtxRelease_v2(0);
            std::cout << combinations << " combinations of " << kernels_ << " kernels; " << over_the_bound_
                      << " more are over a kernel's bound\n";
        }
    }

    /// Loads the kernels, and launches none.
    void compare(const std::string& cubin, int rounds) {
        CUmod_st* module = nullptr;
        driver().check(driver().cuModuleLoadData(&module, cubin.data()), "load the module");
        for (const Kernel& kernel : resources::cubin_kernels(cubin)) {
            CUfunc_st* function = nullptr;
            driver().check(driver().cuModuleGetFunction(&function, module, kernel.symbol.c_str()), "find the kernel");
            compare(kernel, function, rounds);
        }
        driver().cuModuleUnload(module);
    }

    TemporaryFolder folder;
    std::shared_ptr<Device> gpu;
    size_t combinations = 0;

private:
    static const cuda::Driver& driver() { return cuda::Driver::get(); }

    void compare(const Kernel& kernel, CUfunc_st* function, int rounds) {
        enum {
            max_threads_per_block = 0,
            shared_size_bytes = 1,
            local_size_bytes = 3,
            num_regs = 4,
            max_dynamic_shared_size_bytes = 8
        };
        const auto attribute = [&](int which) {
            int value = 0;
            driver().check(driver().cuFuncGetAttribute(&value, which, function), "read an attribute");
            return value;
        };
        SCOPED_TRACE(kernel.symbol);
        ++kernels_;
        ASSERT_EQ(kernel.registers, attribute(num_regs));
        ASSERT_EQ(kernel.static_shared_bytes, attribute(shared_size_bytes));
        ASSERT_EQ(kernel.stack_bytes, attribute(local_size_bytes));
        ASSERT_EQ(max_threads_of(kernel), attribute(max_threads_per_block));
        driver().check(driver().cuFuncSetAttribute(function, max_dynamic_shared_size_bytes,
                                                   static_cast<int>((227 << 10) - kernel.static_shared_bytes)),
                       "opt in");
        for (int round = 0; round < rounds; ++round) {
            const uint64_t threads = 1 + random_() % (1024 >> random_() % 4);
            const uint64_t dynamic_bytes = round % 3 == 0 ? 0 : random_() % ((232 << 10) >> random_() % 6);
            int blocks = -1;
            driver().check(ask_driver_(&blocks, function, static_cast<int>(threads), dynamic_bytes),
                           "work out occupancy");

            // The driver's call ignores a kernel's bound on threads, though a launch over it fails.
            Kernel unbounded = kernel;
            unbounded.thread_bound = unbounded.required_threads = std::nullopt;
            const bool is_over =
                threads > kernel.thread_bound.value_or(threads) || threads != kernel.required_threads.value_or(threads);
            ++(is_over ? over_the_bound_ : combinations);
            ASSERT_EQ(require_occupancy(is_over ? unbounded : kernel, {threads, dynamic_bytes}).blocks, blocks)
                << threads << " threads, " << dynamic_bytes << " bytes, over " << is_over;
        }
    }

    cuda::Result (*ask_driver_)(int*, CUfunc_st*, int, size_t) = nullptr;
    std::mt19937 random_{3};
    size_t kernels_ = 0;
    size_t over_the_bound_ = 0;
};

TEST_F(HopperGpuOccupancy, EqualsTheDriversForKernelsOfEveryAppetite) {
    std::vector<HungryKernel> kernels;
    for (unsigned values = 1; values < 260; values += 3) {
        kernels.push_back({fmt::format("k{}", values), values, values % 5 == 0 ? ".maxntid 192" : "",
                           values % 2 * values * 180, values % 17});
    }
    compare(gpu->compile(Module(module_of(kernels))).machine_code, 500);
    EXPECT_GT(combinations, 10000);
}

TEST_F(HopperGpuOccupancy, EqualsTheDriversForTheToolkitsKernels) {
    for (const char* name : {"curand", "cublasLt"}) {
        const std::string library = fmt::format("{}/lib64/lib{}.so", cuda::toolkit_folder(), name);
        if (!std::filesystem::exists(library)) {
            GTEST_SKIP() << "there is no " << library;
        }
        const MappedFile file(library);
        for (const resources::Piece& piece : resources::pieces_of(file.bytes(), [](std::string_view) {})) {
            if (piece.is_machine_code() && piece.entry->architecture == 90 && !HasFailure()) {
                compare(piece.entry->contents(), 20);
            }
        }
    }
    EXPECT_GT(combinations, 10000);
}

}  // namespace
}  // namespace assay::test
