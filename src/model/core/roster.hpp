#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "model/core/grid_plan.hpp"
#include "model/core/machine.hpp"

namespace assay::model {

/// Says which batch each of the host's threads runs next.
///
/// Batches start in rising order, and mostly run to their end with no lock taken. One that pauses is put on a list, and
/// so are all that start while that is not empty. The oldest are favoured, so that a long launch finishes groups
/// steadily. They have their turns in order too, until the oldest is seen to wait for another.
class Roster {
public:
    /// A batch in the hands of one thread.
    struct Job {
        uint64_t batch = 0;
        std::unique_ptr<Machine> machine;  ///< For a new batch, none or one that has ended.
        bool is_new = false;
        bool is_listed = false;
        Slice slice;
    };

    Roster(const LaunchState& launch, const GridPlan& plan) : launch_(launch), plan_(plan) {}

    /// Each thread calls it once, before `take`.
    void join();

    /// May wait for the other threads. False if this one is not needed any more. Throws an Error for a deadlock.
    bool take(Job& job);

    void give_back(Job& job, Pause pause);

    /// In a handler. All threads then stop, and `rethrow_failure` throws that of the lowest batch.
    void note_failure(uint64_t batch);
    void rethrow_failure() const;

private:
    struct Listed {
        std::unique_ptr<Machine> machine;  // Null while it runs.
        Pause pause = Pause::done;
        uint64_t epoch = 0;  // In which it last went on.
        uint64_t waits_in_a_row = 0;
    };

    bool start_new(Job& job);
    bool choose(Job& job);
    bool resume(Job& job, std::set<uint64_t>& from, std::set<uint64_t>::iterator batch);
    bool resume_next(Job& job, std::set<uint64_t>& from, uint64_t& cursor);
    [[nodiscard]] bool has_room() const;
    void begin_epoch();
    void end_standstill(std::unique_lock<std::mutex>& lock);

    const LaunchState& launch_;
    const GridPlan& plan_;
    std::atomic<uint64_t> next_ = 0;
    std::atomic<bool> needs_lock_ = plan_.has_turns;

    std::mutex mutex_;
    std::condition_variable news_;
    unsigned busy_threads_ = 0;
    std::map<uint64_t, Listed> listed_;
    std::vector<std::unique_ptr<Machine>> spare_machines_;

    // Those of the listed batches that are not running, by their pause.
    std::set<uint64_t> working_;
    std::set<uint64_t> waiting_;
    std::set<uint64_t> before_turn_;
    std::set<uint64_t> stuck_;  // In this epoch.

    uint64_t choices_ = 0;
    uint64_t working_cursor_ = 0;
    uint64_t waiting_cursor_ = 0;
    uint64_t epoch_ = 1;  // A new one begins whenever what a batch waits for may have changed.
    unsigned skips_ = 0;  // Of time, since memory last changed.
    uint64_t skipped_time_ = 0;
    bool has_seen_a_wait_ = false;
    bool keeps_order_ = true;

    uint64_t failed_batch_ = 0;
    std::exception_ptr failure_;
};

}  // namespace assay::model
