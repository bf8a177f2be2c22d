#include "model/core/roster.hpp"

#include <algorithm>
#include <chrono>

#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

bool reads_global_memory(const Machine& machine) {
    return std::ranges::count(machine.scheduler.probe().looks(), Space::global, &Look::space) != 0;
}

/// A loop at work may look at one address again and again too. One that changes global memory gets more time to end.
bool is_real_wait(const Scheduler& scheduler, uint64_t waits_in_a_row) {
    constexpr uint64_t quiet_jumps = 64;
    constexpr uint64_t busy_waits = 512;
    return waits_in_a_row >= (scheduler.probe().quiet_jumps() >= quiet_jumps ? 1 : busy_waits);
}

}  // namespace

void Roster::join() {
    const std::lock_guard lock(mutex_);
    ++busy_threads_;
}

bool Roster::start_new(Job& job) {
    job.batch = next_++;
    job.is_new = true;
    return job.batch < plan_.batches;
}

bool Roster::take(Job& job) {
    const bool has_ended_unlisted = job.machine && !job.is_listed;
    job.is_listed = false;
    if (!needs_lock_ && start_new(job)) {
        job.slice = {.has_turn = true};
        return true;
    }
    std::unique_lock lock(mutex_);
    if (has_ended_unlisted) {
        begin_epoch();
    }
    while (!failure_ && (!listed_.empty() || next_ < plan_.batches)) {
        if (choose(job)) {
            job.is_listed = true;
            job.slice = {.has_turn = !keeps_order_ || job.batch == listed_.begin()->first,
                         .skipped_time = skipped_time_};
            return true;
        }
        if (busy_threads_ > 1) {
            --busy_threads_;
            news_.wait(lock);
            ++busy_threads_;
        } else if (!listed_.empty()) {
            job.batch = listed_.begin()->first;
            end_standstill(lock);
        }
    }
    --busy_threads_;
    news_.notify_all();
    return false;
}

/// Until some batch is seen to wait, being fair to long ones is not worth much memory.
bool Roster::has_room() const {
    constexpr size_t bytes_for_long_runs = size_t{512} << 20;
    const bool is_cheap = listed_.size() * plan_.bytes_per_batch < bytes_for_long_runs &&
                          before_turn_.size() < 2 * size_t{thread_count()};
    return listed_.size() < plan_.resident_batches && (has_seen_a_wait_ || is_cheap);
}

bool Roster::choose(Job& job) {
    constexpr uint64_t choices_per_fair_one = 8;
    if (!before_turn_.empty() && (!keeps_order_ || *before_turn_.begin() == listed_.begin()->first)) {
        return resume(job, before_turn_, before_turn_.begin());
    }
    if (++choices_ % choices_per_fair_one != 0 && !working_.empty()) {
        return resume(job, working_, working_.begin());
    }
    const auto start = [&] {
        if (!has_room() || !start_new(job)) {
            return false;
        }
        if (!job.machine && !spare_machines_.empty()) {
            job.machine = std::move(spare_machines_.back());
            spare_machines_.pop_back();
        }
        listed_[job.batch].epoch = epoch_;
        return true;
    };
    // New, waiting and working batches are first by turns.
    for (uint64_t kind = choices_; kind < choices_ + 3; ++kind) {
        if (kind % 3 == 0 ? start()
                          : (kind % 3 == 1 ? resume_next(job, waiting_, waiting_cursor_)
                                           : resume_next(job, working_, working_cursor_))) {
            return true;
        }
    }
    return false;
}

bool Roster::resume_next(Job& job, std::set<uint64_t>& from, uint64_t& cursor) {
    if (from.empty()) {
        return false;
    }
    const auto after = from.upper_bound(cursor);
    resume(job, from, after == from.end() ? from.begin() : after);
    cursor = job.batch;
    return true;
}

bool Roster::resume(Job& job, std::set<uint64_t>& from, std::set<uint64_t>::iterator batch) {
    if (job.machine) {
        spare_machines_.push_back(std::move(job.machine));
    }
    Listed& listed = listed_.at(*batch);
    // A proof that it is stuck may go on across a wait for its turn.
    listed.epoch = listed.pause == Pause::for_turn ? listed.epoch : epoch_;
    job = {*batch, std::move(listed.machine)};
    from.erase(batch);
    return true;
}

void Roster::give_back(Job& job, Pause pause) {
    if (pause == Pause::done && !job.is_listed) {
        return;
    }
    const Scheduler& scheduler = job.machine->scheduler;
    if (pause == Pause::stuck && !reads_global_memory(*job.machine) && !scheduler.probe().reads_clock()) {
        throw scheduler.deadlock();
    }
    const std::lock_guard lock(mutex_);
    if (pause == Pause::done || scheduler.has_changed_memory()) {
        begin_epoch();
        skips_ = 0;
    }
    if (pause == Pause::done) {
        listed_.erase(job.batch);
    } else {
        Listed& listed = listed_[job.batch];
        const bool waits = pause == Pause::waiting || pause == Pause::stuck;
        has_seen_a_wait_ |= waits;
        listed.waits_in_a_row = waits ? listed.waits_in_a_row + 1 : 0;
        keeps_order_ &= job.batch != listed_.begin()->first || !is_real_wait(scheduler, listed.waits_in_a_row);
        std::set<uint64_t>& among_waits = pause == Pause::stuck && listed.epoch == epoch_ ? stuck_ : waiting_;
        (waits ? among_waits : (pause == Pause::for_turn ? before_turn_ : working_)).insert(job.batch);
        listed.machine = std::move(job.machine);
        listed.pause = pause;
    }
    needs_lock_ = plan_.has_turns || !listed_.empty() || failure_;
    news_.notify_all();
}

void Roster::begin_epoch() {
    ++epoch_;
    waiting_.merge(stuck_);
}

/// Every batch that has started is stuck, and no other can.
void Roster::end_standstill(std::unique_lock<std::mutex>& lock) {
    // A wait may have a time limit. The low bits are for a clock of 32.
    constexpr uint64_t skips[] = {0x3000'0000, 0x10'3000'0000, 0x400'3000'0000, 0x1'0000'3000'0000};
    constexpr std::chrono::microseconds pause_for_outsiders{200};
    const auto any_batch = [&](const auto& holds) {
        return std::ranges::any_of(listed_, [&](const auto& entry) { return holds(*entry.second.machine); });
    };
    const bool reads_clock = any_batch([](const Machine& machine) { return machine.scheduler.probe().reads_clock(); });
    if (!launch_.is_alone && any_batch(reads_global_memory)) {
        skipped_time_ += reads_clock ? std::chrono::nanoseconds(pause_for_outsiders).count() : 0;
        news_.wait_for(lock, pause_for_outsiders);
    } else if (reads_clock && skips_ < std::size(skips)) {
        skipped_time_ += skips[skips_++];
    } else {
        const uint64_t unstarted =
            launch_.grid.count() - std::min(launch_.grid.count(), next_ * plan_.groups_per_batch);
        throw listed_.begin()->second.machine->scheduler.deadlock(
            unstarted == 0 ? ""
                           : fmt::format("{} cannot start, as the chip holds only {} of these at once",
                                         counted(unstarted, "more group"), with_commas(launch_.resident_groups)));
    }
    begin_epoch();
}

void Roster::note_failure(uint64_t batch) {
    const std::lock_guard lock(mutex_);
    if (!failure_ || batch < failed_batch_) {
        failed_batch_ = batch;
        failure_ = std::current_exception();
    }
    needs_lock_ = true;
    news_.notify_all();
}

void Roster::rethrow_failure() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

}  // namespace assay::model
