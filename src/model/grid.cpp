#include "model/grid.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/float_environment.hpp"
#include "support/interrupt.hpp"
#include "support/parallel.hpp"

namespace assay::model {
namespace {

class GridRun {
public:
    explicit GridRun(const GridPlan& plan) : plan_(plan) {}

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
        std::unique_ptr<BatchMachine> machine;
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
                if (const Pause pause = own.machine->resume(); pause != Pause::done) {
                    set_aside(own, pause);
                }
            }
        } catch (...) {
            return fail(own.batch);
        }
        if (own.machine) {
            plan_.keep_machine(std::move(own.machine));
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
        if (own.batch != 0 && own.batch % plan_.batches_per_thread == 0 &&
            std::chrono::steady_clock::now() - plan_.start > plan_.timeout) {
            throw_timeout(plan_.timeout);
        }
        if (!own.machine) {
            own.machine = plan_.take_machine();
        }
        own.machine->start(own.batch);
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

    const GridPlan& plan_;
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

void run_grid(const GridPlan& plan) {
    GridRun(plan).run();
}

}  // namespace assay::model
