#include "model/core/grid.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/float_environment.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"

namespace assay::model {
namespace {

/// How a launch is cut. It must not depend on the host's threads, or answers would.
struct GridPlan {
    uint32_t groups_per_batch = 1;
    uint64_t batches = 0;
    uint64_t batches_per_thread = 1;  ///< Fewer are not worth waking a thread.
    uint64_t resident_batches = 1;
    size_t bytes_per_batch = 0;
};

void require_grouping(const LaunchState& launch) {
    const Dim3 grid = launch.grid;
    const Dim3 cluster = launch.grouping.cluster;
    if (cluster.count() == 0 || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
        bad_input("a grid of {} x {} x {} groups is no whole number of clusters of {} x {} x {}", grid.x, grid.y,
                  grid.z, cluster.x, cluster.y, cluster.z);
    }
    if (launch.grouping.is_cooperative && grid.count() > launch.resident_groups) {
        fault("a cooperative grid must fit on the chip at once, and of its {} groups only {} do", grid.count(),
              launch.resident_groups);
    }
}

/// A batch should stay in the processor's cache.
GridPlan plan_for(const Program& program, const LaunchState& launch) {
    constexpr size_t most_lanes = 2048;
    constexpr size_t cache_bytes = size_t{1} << 20;
    constexpr size_t largest_group_bytes = size_t{1} << 30;
    constexpr uint64_t lane_steps_per_thread = uint64_t{1} << 20;

    const size_t lanes = round_up(launch.group.count(), program.lane_multiple);
    const size_t lane_bytes = size_t{program.slots - program.untouched_slots} * sizeof(uint32_t) + launch.local_bytes;
    const size_t group_bytes = lanes * lane_bytes + launch.shared_bytes + 1;
    if (group_bytes > largest_group_bytes) {
        unsupported("a group's registers and local memory are over the model's limit of 1 GiB; lower --group-size");
    }
    const uint64_t cluster = launch.grouping.cluster.count();
    const uint64_t fitting = std::min({cache_bytes / group_bytes, most_lanes / lanes, launch.grid.count()});
    const auto groups = static_cast<uint32_t>(std::max<uint64_t>(fitting / cluster, 1) * cluster);
    return {.groups_per_batch = groups,
            .batches = divide_up(launch.grid.count(), groups),
            .batches_per_thread = divide_up(lane_steps_per_thread, program.steps.size() * lanes * groups),
            .resident_batches = divide_up(launch.resident_groups, groups),
            .bytes_per_batch = groups * group_bytes};
}

class GridRun {
public:
    GridRun(const LaunchState& launch, GridPlan plan, MachinePool& machines)
        : launch_(launch), plan_(plan), machines_(machines) {}

    void run() {
        const uint64_t threads = std::min<uint64_t>(thread_count(), divide_up(plan_.batches, plan_.batches_per_thread));
        parallel_for(threads, [this](uint64_t, unsigned) { work(); });
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    struct Resident {
        uint64_t batch = 0;
        std::unique_ptr<Machine> machine;
    };

    /// New batches and paused ones take turns.
    void work() {
        const DefaultFloatEnvironment environment;
        Resident own;
        try {
            for (bool prefers_new = true; !has_failed_; prefers_new = !prefers_new) {
                if (!(prefers_new ? start_next(own) || take_paused(own) : take_paused(own) || start_next(own))) {
                    break;
                }
                if (const Pause pause = own.machine->scheduler.resume(); pause != Pause::done) {
                    set_aside(own, pause);
                }
            }
        } catch (...) {
            return fail(own.batch);
        }
        if (own.machine) {
            machines_.keep(std::move(own.machine));
        }
    }

    /// Until some batch is seen to wait, being fair to long ones is not worth much memory.
    [[nodiscard]] bool has_room() const {
        constexpr size_t bytes_for_long_runs = size_t{512} << 20;
        const size_t paused = paused_count_;
        return paused < plan_.resident_batches &&
               (has_seen_a_wait_ || paused * plan_.bytes_per_batch < bytes_for_long_runs);
    }

    bool start_next(Resident& own) {
        if (!has_room() || next_ >= plan_.batches) {
            return false;
        }
        own.batch = next_++;
        if (own.batch >= plan_.batches) {
            return false;
        }
        check_interrupt();
        if (own.batch != 0 && own.batch % plan_.batches_per_thread == 0) {
            launch_.check_time();
        }
        if (!own.machine) {
            own.machine = machines_.take(plan_.groups_per_batch, launch_.group.count());
        }
        const uint64_t first = own.batch * plan_.groups_per_batch;
        own.machine->batch.start(launch_, first,
                                 std::min<uint64_t>(plan_.groups_per_batch, launch_.grid.count() - first));
        own.machine->scheduler.start();
        return true;
    }

    bool take_paused(Resident& own) {
        if (paused_count_ == 0) {
            return false;
        }
        const std::lock_guard lock(mutex_);
        if (paused_.empty()) {
            return false;
        }
        own = std::move(paused_.front());
        paused_.pop_front();
        paused_count_ = paused_.size();
        return true;
    }

    void set_aside(Resident& own, Pause pause) {
        const std::lock_guard lock(mutex_);
        paused_.push_back({own.batch, std::move(own.machine)});
        paused_count_ = paused_.size();
        has_seen_a_wait_ = has_seen_a_wait_ || pause == Pause::waiting;
    }

    void fail(uint64_t batch) {
        const std::lock_guard lock(mutex_);
        if (!has_failed_.exchange(true) || batch < failed_batch_) {
            failed_batch_ = batch;
            failure_ = std::current_exception();
        }
    }

    const LaunchState& launch_;
    GridPlan plan_;
    MachinePool& machines_;
    std::atomic<uint64_t> next_ = 0;
    std::atomic<size_t> paused_count_ = 0;
    std::atomic<bool> has_seen_a_wait_ = false;
    std::atomic<bool> has_failed_ = false;

    std::mutex mutex_;
    std::deque<Resident> paused_;
    uint64_t failed_batch_ = 0;
    std::exception_ptr failure_;
};

}  // namespace

void Executable::run(const LaunchState& launch) const {
    require_grouping(launch);
    GridRun(launch, plan_for(program_, launch), machines_).run();
}

}  // namespace assay::model
