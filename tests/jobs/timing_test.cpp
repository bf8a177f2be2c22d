#include "jobs/timing/timing.hpp"
#include "lang/cuda/ptxas.hpp"
#include "lang/ptx/chain.hpp"
#include "lang/sass/encoding.hpp"
#include "lang/sass/timing_loop.hpp"
#include "replay/fixtures.hpp"

namespace assay::test {
namespace {

/// Compiles as a Hopper GPU would, and runs nothing.
class OnlyCompiler final : public Device {
public:
    explicit OnlyCompiler(std::string ptxas) : ptxas_(std::move(ptxas)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }
    Compilation compile(const Module& module) override {
        return {cuda::run_ptxas(ptxas_, module.code(), info_.target)};
    }
    void run(const Launch& /*launch*/) override { FAIL(); }

private:
    std::string ptxas_;
    DeviceInfo info_{.id = "ptxas", .target = "sm_90a", .ptx_version = "8.0", .is_hardware = true};
};

TEST(Timing, KeepsAChainWholeOrRefuses) {
    const std::optional<std::string> ptxas = find_program("ptxas", {"/usr/local/cuda/bin"});
    if (!ptxas) {
        GTEST_SKIP() << "there is no ptxas here";
    }
    const auto chain_of = [&](const std::string& code) {
        return ptx::make_chain(std::make_shared<OnlyCompiler>(*ptxas), Snippet(code), {})->description;
    };
    for (const char* code : {"fma.rn.f32 d, a, b, c", "fma.rn.f64 d, a, b, c", "ex2.approx.ftz.f32 d, a",
                             "add.u32 d, a, b", "mad.lo.u32 d, a, b, c", "add.f16 d, a, b", "prmt.b32 d, a, b, c",
                             "lop3.b32 d, a, b, c, 0x1e", "shfl.sync.bfly.b32 d, a, 1, 31, -1"}) {
        EXPECT_NEAR(chain_of(code).instructions, 1, 0.07) << code;
    }
    EXPECT_EQ(
        chain_of("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {d0,d1,d2,d3}, {a0,a1}, {b0}, {c0,c1,c2,c3}").chain,
        "d0->c0 d1->c1 d2->c2 d3->c3");
    EXPECT_GT(chain_of("div.rn.f32 d, a, b").instructions, 5);
    EXPECT_THAT(failure_of([&] { chain_of("mov.b32 d, a"); }), fails(2, "removed the chain"));
    EXPECT_THAT(failure_of([&] { chain_of("not.b32 d, a"); }), fails(2, "removed the chain"));
    EXPECT_THAT(failure_of([&] { chain_of("add.u32 d, a, 1"); }), fails(2, "the chain"));
    EXPECT_THAT(failure_of([&] { chain_of("cvt.rn.f16.f32 d, a"); }), fails(2, "no chain"));
}

TEST(Timing, RefusesWordsThatWouldUpsetItsLoop) {
    for (const sass::Word word :
         {sass::exp2(sass::trips_register, 0), sass::set_if_not_zero(6, 0), sass::branch(0), sass::exit_thread()}) {
        EXPECT_THAT(failure_of([&] { sass::timing_loop({&word, 1}, 2); }), fails(2, "word 1"));
    }
}

TEST(Timing, IsNotForTheModel) {
    expect_outcome(run_assay({"time", "add.f32 d, a, b", "-d", "model"}), 4, "the model does not time");
    expect_outcome(run_assay({"time", "add.f32 d, a, b", "x=1", "-d", "model"}), 2, "'x=1'");
}

/// A word's stall count fixes its cycles, and NVIDIA publishes the lanes of each unit.
TEST(HopperGpuTiming, FindsTheCyclesThatAreKnown) {
    const std::shared_ptr<Device> gpu = hopper_gpu();
    if (!gpu) {
        GTEST_SKIP() << "there is no Hopper GPU here";
    }
    const Snippet stalled("0x000fd200000000000000000000007918");  // A NOP that stalls for 9 cycles.
    EXPECT_NEAR(time_snippet(gpu, stalled, {}).latency.median, 9, 0.1);
    const Timing fma = time_snippet(gpu, Snippet("fma.rn.f32 d, a, b, c"), {});
    EXPECT_NEAR(fma.latency.median, 4, 0.1);
    EXPECT_NEAR(32 / fma.interval.median, 128, 6);
    EXPECT_NEAR(32 / time_snippet(gpu, Snippet("ex2.approx.ftz.f32 d, a"), {}).interval.median, 16, 1);
}

}  // namespace
}  // namespace assay::test
