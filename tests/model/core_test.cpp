#include <array>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backend/model/chips.hpp"
#include "harness.hpp"
#include "model/core/batch.hpp"
#include "model/core/runnable_kernel.hpp"

namespace assay::test {
namespace {

using model::Batch;

/// Notes where the groups are, and does nothing else but their work.
struct PlaceWatcher final : model::Watcher {
    struct Worker final : model::BatchWatcher {
        explicit Worker(Batch& watched) : batch(watched) {}

        bool take_shortcut(const model::Step& step) override { return step.shortcut(batch); }
        bool take_barrier(const model::Step& /*step*/) override { return true; }
        void on_step(const model::Step& /*step*/, const model::LaneMask& /*here*/,
                     const model::LaneMask& /*taken*/) override {}
        void run(const model::Step& /*step*/, Stage /*stage*/, std::span<const model::Action> actions) override {
            for (const model::Action& action : actions) {
                action(batch);
            }
        }
        void on_barrier_arrival(size_t /*warp*/, uint32_t /*number*/) override {}
        void on_barrier_end(size_t /*group*/, uint32_t /*number*/, std::span<const size_t> /*warps*/) override {}
        void on_undefined(model::Word /*word*/, size_t /*lane*/) override {}
        void on_allocation(uint64_t /*address*/, uint64_t /*bytes*/) override {}
        std::byte* divert(const model::Touch& touch) override { return touch.memory; }
        void on_exit(const model::LaneMask& /*lanes*/) override {}
        void on_end() override {}

        Batch& batch;
    };

    model::BatchWatcher& on_start(Batch& batch) override {
        const std::lock_guard lock(mutex);
        for (uint32_t group = 0; group < batch.groups(); ++group) {
            places.push_back(batch.launch().place_of(batch.first_group() + group));
            batch_of_place[places.back()] = batch.first_group();
        }
        return workers.emplace_back(batch);
    }

    std::mutex mutex;
    std::list<Worker> workers;
    std::vector<std::array<uint32_t, 3>> places;
    std::map<std::array<uint32_t, 3>, uint64_t> batch_of_place;
};

// It reverses 64 words through shared memory, and then counts the threads in the next word.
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

constexpr uint32_t reversed_words = 64;

std::vector<uint32_t> watch_reverse(PlaceWatcher& watcher, Dim3 grid = {}, Grouping grouping = {}) {
    const auto memory = std::make_shared<model::AddressSpace>();
    const Module module(reverse_in_ptx);
    std::vector<uint32_t> data(reversed_words + 1);
    data[0] = 7;
    const uint64_t address = memory->add(std::as_writable_bytes(std::span(data)), true);
    const auto argument = std::as_bytes(std::span(&address, 1));
    KernelCall call = make_call(kernel_of(model::chip_for("sm_90a").load(module, memory, {}), "reverse"),
                                {grid, {reversed_words}, 0, grouping}, {argument.begin(), argument.end()});
    dynamic_cast<const model::RunnableKernel&>(*call.kernel)
        .launch(call, *memory, model::VariableUse::shared, &watcher);
    return data;
}

TEST(Core, KeepsEachClusterInOneBatch) {
    PlaceWatcher watcher;
    watch_reverse(watcher, {30, 14}, {.cluster = Dim3{3, 2}});
    EXPECT_EQ(watcher.places.size(), 30U * 14);
    EXPECT_EQ(watcher.batch_of_place.size(), 30U * 14);
    for (const auto& [place, batch] : watcher.batch_of_place) {
        EXPECT_EQ(batch, watcher.batch_of_place.at({place[0] / 3 * 3, place[1] / 2 * 2, 0}));
    }
}

TEST(Core, RefusesAGroupingThatTheChipWould) {
    PlaceWatcher watcher;
    EXPECT_THAT(failure_of([&] { watch_reverse(watcher, {5}, {.cluster = Dim3{2}}); }),
                fails(2, "no whole number of clusters"));
    EXPECT_THAT(failure_of([&] { watch_reverse(watcher, {100000}, {.is_cooperative = true}); }),
                fails(3, "must fit on the chip"));
    EXPECT_EQ(watch_reverse(watcher, {100}, {.is_cooperative = true}).back(), 100 * reversed_words);
}

}  // namespace

}  // namespace assay::test
