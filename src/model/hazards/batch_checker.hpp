#pragma once

#include <functional>

#include "model/hazards/blanks.hpp"
#include "model/hazards/flags.hpp"
#include "model/hazards/waits.hpp"

namespace assay::model::hazards {

/// Hands what a batch does to the parts of the checker. It serves one batch after another.
class BatchChecker final : public BatchWatcher {
public:
    /// `on_idle` is called when a batch has ended.
    BatchChecker(LaunchContext& launch, std::function<void(BatchChecker&)> on_idle)
        : context_(launch), on_idle_(std::move(on_idle)) {}

    void start(Batch& batch);

    bool take_shortcut(const Step& step) override;
    bool take_barrier(const Step& step) override;
    void on_step(const Step& step, const LaneMask& here, const LaneMask& taken) override;
    void run(const Step& step, Stage stage, std::span<const Action> actions) override;
    void on_barrier_arrival(size_t warp, uint32_t number) override { meetings_.arrive(warp, number); }
    void on_barrier_end(size_t group, uint32_t number, std::span<const size_t> waiting_warps) override {
        meetings_.end_barrier(group, number, waiting_warps);
    }
    void on_undefined(Word word, size_t lane) override { blanks_.note_undefined(word, lane); }
    void on_allocation(uint64_t address, uint64_t bytes) override;
    std::byte* divert(const Touch& touch) override { return blanks_.divert(touch); }
    void on_exit(const LaneMask& lanes) override;
    void on_end() override { on_idle_(*this); }

private:
    const Meaning& enter(const Step& step);
    void unite(const LaneMask& lanes);
    [[nodiscard]] std::unique_lock<std::mutex> lock_flags() const;
    void begin_accesses();
    bool end_accesses();
    bool take_access_shortcut(const Step& step);
    bool share_out_common_read();
    void order_after(const Meaning& meaning);

    Context context_;
    std::function<void(BatchChecker&)> on_idle_;
    Meetings meetings_{context_};
    Flags flags_{context_};
    Waits waits_{context_};
    Departures departures_{context_};
    Histories histories_{context_, departures_};
    Blanks blanks_{context_, histories_};

    LaneMask everyone_;
    Touches touches_;
    uint64_t changes_before_ = 0;
    uint64_t allocations_ = 0;
};

}  // namespace assay::model::hazards
