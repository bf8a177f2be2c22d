#include <array>
#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/model/chips.hpp"
#include "hip.hpp"
#include "model/core/batch.hpp"
#include "model/core/runnable_kernel.hpp"

namespace assay::test {
namespace {

using model::Access;
using model::Batch;
using model::LaneMask;
using model::Space;

/// Counts threads, and the bytes that they reach.
struct CountingWatcher final : model::Watcher {
    void on_start(const Batch& batch) override {
        const std::lock_guard lock(mutex);
        for (uint32_t group = 0; group < batch.groups(); ++group) {
            places.push_back(batch.launch().place_of(batch.first_group() + group));
            batch_of_place[places.back()] = batch.first_group();
        }
    }

    void on_access(const Batch& /*batch*/, size_t /*lane*/, Space space, uint64_t /*address*/, size_t size,
                   Access access) override {
        const std::lock_guard lock(mutex);
        bytes[{space, access}] += size;
    }

    void on_fence(const Batch& /*batch*/) override { ++fences; }
    void on_arrival(const Batch& /*batch*/, const LaneMask& lanes) override { arrivals += count(lanes); }
    void on_departure(const Batch& /*batch*/, const LaneMask& lanes) override { departures += count(lanes); }
    void on_exit(const Batch& /*batch*/, const LaneMask& lanes) override { exits += count(lanes); }

    static size_t count(const LaneMask& lanes) {
        size_t total = 0;
        for (const uint32_t warp : lanes) {
            total += std::popcount(warp);
        }
        return total;
    }

    std::mutex mutex;
    std::map<std::pair<Space, Access>, size_t> bytes;
    std::vector<std::array<uint32_t, 3>> places;
    std::map<std::array<uint32_t, 3>, uint64_t> batch_of_place;
    std::atomic<size_t> fences = 0;
    std::atomic<size_t> arrivals = 0;
    std::atomic<size_t> departures = 0;
    std::atomic<size_t> exits = 0;
};

// Both reverse 64 words through shared memory, and then count the threads in the next word.
constexpr const char* reverse_in_ptx = R"(.version 8.0
.target sm_90
.address_size 64
.entry reverse(.param .u64 data) {
    .shared .b32 tile[64];
    .reg .b32 i, v, s;
    .reg .b64 base, p;
    ld.param.u64 base, [data];
    mov.u32 i, %tid.x;
    mad.wide.u32 p, i, 4, base;
    ld.global.u32 v, [p];
    mov.u32 s, tile;
    mad.lo.u32 s, i, 4, s;
    st.shared.u32 [s], v;
    bar.sync 0;
    mov.u32 s, tile;
    mad.lo.s32 s, i, -4, s;
    ld.shared.u32 v, [s+252];
    st.global.u32 [p], v;
    membar.gl;
    red.global.add.u32 [base+256], 1;
})";

constexpr const char* reverse_in_hip = R"(
extern "C" __attribute__((global)) void reverse(unsigned* data) {
    __attribute__((shared)) unsigned tile[64];
    const unsigned i = __builtin_amdgcn_workitem_id_x();
    tile[i] = data[i];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    data[i] = tile[63 - i];
    __atomic_fetch_add(data + 64, 1, __ATOMIC_SEQ_CST);
})";

constexpr uint32_t reversed_words = 64;

std::vector<uint32_t> watch_reverse(const std::string& target, CountingWatcher& watcher, Dim3 grid = {},
                                    Grouping grouping = {}) {
    const auto memory = std::make_shared<model::AddressSpace>();
    const Module module(target.starts_with("gfx") ? compile_hip(reverse_in_hip, target, "-O0") : reverse_in_ptx);
    std::vector<uint32_t> data(reversed_words + 1);
    data[0] = 7;
    const uint64_t address = memory->add(std::as_writable_bytes(std::span(data)), true);
    const auto argument = std::as_bytes(std::span(&address, 1));
    KernelCall call = make_call(kernel_of(model::chip_for(target).load(module, memory, {}), "reverse"),
                                {grid, {reversed_words}, 0, grouping}, {argument.begin(), argument.end()});
    dynamic_cast<const model::RunnableKernel&>(*call.kernel)
        .launch(call, *memory, model::VariableUse::shared, &watcher);
    return data;
}

TEST(Core, ShowsAWatcherEveryAccessAndMeeting) {
    const TemporaryFolder folder;
    for (const std::string target : {"ptx", "gfx1100"}) {
        SCOPED_TRACE(target);
        CountingWatcher watcher;
        EXPECT_THAT(std::span<const uint32_t>(watch_reverse(target, watcher)).last(2), ElementsAre(7, reversed_words));
        for (const auto& kind : {std::pair(Space::global, Access::write),
                                 {Space::global, Access::update},
                                 {Space::shared, Access::write},
                                 {Space::shared, Access::read}}) {
            EXPECT_EQ(watcher.bytes[kind], reversed_words * sizeof(uint32_t));
        }
        EXPECT_GT(watcher.fences, 0U);
        EXPECT_EQ(watcher.arrivals, reversed_words);
        EXPECT_EQ(watcher.departures, reversed_words);
        EXPECT_EQ(watcher.exits, reversed_words);
    }
}

TEST(Core, ShowsAWatcherTheAccessesOfMachineCode) {
    const TemporaryFolder folder;
    CountingWatcher watcher;
    EXPECT_THAT(std::span<const uint32_t>(watch_reverse("sm_90a", watcher)).last(2), ElementsAre(7, reversed_words));
    for (const Space space : {Space::global, Space::shared}) {
        for (const Access access : {Access::read, Access::write}) {
            EXPECT_EQ((watcher.bytes[{space, access}]), reversed_words * sizeof(uint32_t));
        }
    }
}

TEST(Core, KeepsEachClusterInOneBatch) {
    CountingWatcher watcher;
    watch_reverse("sm_90a", watcher, {30, 14}, {.cluster = Dim3{3, 2}});
    EXPECT_EQ(watcher.places.size(), 30U * 14);
    EXPECT_EQ(watcher.batch_of_place.size(), 30U * 14);
    for (const auto& [place, batch] : watcher.batch_of_place) {
        EXPECT_EQ(batch, watcher.batch_of_place.at({place[0] / 3 * 3, place[1] / 2 * 2, 0}));
    }
}

TEST(Core, RefusesAGroupingThatTheChipWould) {
    CountingWatcher watcher;
    EXPECT_THAT(failure_of([&] { watch_reverse("sm_90a", watcher, {5}, {.cluster = Dim3{2}}); }),
                fails(2, "no whole number of clusters"));
    EXPECT_THAT(failure_of([&] { watch_reverse("sm_90a", watcher, {100000}, {.is_cooperative = true}); }),
                fails(3, "must fit on the chip"));
    EXPECT_EQ(watch_reverse("sm_90a", watcher, {100}, {.is_cooperative = true}).back(), 100 * reversed_words);
}

}  // namespace

}  // namespace assay::test
