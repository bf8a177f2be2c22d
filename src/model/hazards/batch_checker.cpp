#include "model/hazards/batch_checker.hpp"

#include <algorithm>

namespace assay::model::hazards {
namespace {

/// Whether it has anything to do with work that ends late.
bool is_late(const Meaning& meaning) {
    return !meaning.waits.empty() || !meaning.tickets.empty() || !meaning.reads.empty() || !meaning.writes.empty() ||
           meaning.too_soon_after;
}

}  // namespace

void BatchChecker::start(Batch& batch) {
    context_.current = &batch;
    context_.threads.start(batch);
    meetings_.start();
    flags_.start();
    waits_.start();
    departures_.start();
    histories_.start();
    blanks_.start();
    everyone_.resize(batch.lanes() / warp_size);
    for (size_t warp = 0; warp < everyone_.size(); ++warp) {
        everyone_[warp] = context_.threads.alive(warp);
    }
}

const Meaning& BatchChecker::enter(const Step& step) {
    context_.step = &step - context_.batch().program().steps.data();
    return context_.meaning();
}

void BatchChecker::unite(const LaneMask& lanes) {
    for_each_warp_in(lanes, [&](size_t warp, uint32_t here) { context_.threads.unite(warp, here); });
}

/// The access to a flag and the knowledge that goes with it must be one step for the other batches.
std::unique_lock<std::mutex> BatchChecker::lock_flags() const {
    const Explanation& code = context_.launch.code;
    const Meaning& meaning = context_.meaning();
    const bool may_pass_knowledge = (meaning.strength && !meaning.is_in_shared &&
                                     (code.has_acquires || code.has_strong_stores || !meaning.outputs.empty())) ||
                                    (code.has_polls && code.rules == Explanation::Rules::waves);
    return may_pass_knowledge ? std::unique_lock(context_.launch.flags_mutex) : std::unique_lock<std::mutex>();
}

void BatchChecker::begin_accesses() {
    histories_.begin_step();
    changes_before_ = context_.batch().memory().traffic().changes;
    context_.batch().memory().list_touches(&touches_);
}

/// Returns whether they read memory that was never written.
bool BatchChecker::end_accesses() {
    const Meaning& meaning = context_.meaning();
    context_.batch().memory().list_touches(nullptr);
    context_.threads.tick();
    const bool sees_blanks = histories_.take(touches_, meetings_);
    if ((meaning.strength || meaning.is_poll) && !meaning.outputs.empty()) {
        for_each_warp_in(context_.batch().active(),
                         [&](size_t warp, uint32_t) { departures_.note_unordered_news(warp); });
    }
    if (meaning.uses_mbarrier) {
        list_lanes(touches_);
        meetings_.use_mbarriers(touches_.all);
    } else if (!meaning.strength) {
        flags_.note_plain_accesses(touches_);
    } else if (context_.launch.code.has_acquires) {
        flags_.pass_through(touches_, context_.batch().memory().traffic().changes != changes_before_);
    }
    return sees_blanks;
}

/// All lanes have read one address by one touch. If nothing wrote it lately, the first and last warp stand for all.
bool BatchChecker::share_out_common_read() {
    const Touch common = touches_.all.front();
    if (common.space == Space::global && histories_.has_recent_write(common.address)) {
        return false;
    }
    const size_t last_group = context_.batch().lanes() - context_.batch().lanes_per_group();
    touches_.all.emplace_back(common).lane = last_group + context_.batch().threads_per_group() - 1;
    return true;
}

/// A load that turns out to need more care is undone, as far as it overwrote its address, and taken the usual way.
bool BatchChecker::take_access_shortcut(const Step& step) {
    Batch& batch = context_.batch();
    const std::vector<Slot>& overwritten = context_.meaning().overwritten_inputs;
    std::array<Linear, 2> addresses;
    if (overwritten.size() > addresses.size()) {
        return false;
    }
    for (size_t index = 0; index < overwritten.size(); ++index) {
        if (batch.linear(overwritten[index]) == nullptr) {
            return false;
        }
        addresses.at(index) = *batch.linear(overwritten[index]);
    }
    clear(touches_);
    begin_accesses();
    const bool is_done = step.shortcut(batch);
    batch.memory().list_touches(nullptr);
    if (!is_done) {
        return false;
    }
    if (!context_.is_strict()) {
        unite(everyone_);
    }
    const bool is_common = touches_.all.front().lanes == 1 && touches_.all.front().access == Access::read;
    if ((!is_common || share_out_common_read()) && !end_accesses()) {
        return true;
    }
    for (size_t index = 0; index < overwritten.size(); ++index) {
        batch.set_linear(overwritten[index], addresses.at(index));
    }
    return false;
}

bool BatchChecker::take_shortcut(const Step& step) {
    const Meaning& meaning = enter(step);
    blanks_.note_arrival(everyone_);
    if (is_late(meaning) || blanks_.reach_step() ||
        !(meaning.accesses ? take_access_shortcut(step) : step.shortcut(context_.batch()))) {
        return false;
    }
    blanks_.clear_outputs(everyone_);
    return true;
}

bool BatchChecker::take_barrier(const Step& step) {
    if (is_late(enter(step)) || blanks_.reach_step()) {
        return false;
    }
    blanks_.note_arrival(everyone_);
    meetings_.pass_common_barrier();
    return true;
}

void BatchChecker::on_step(const Step& step, const LaneMask& here, const LaneMask& taken) {
    const Meaning& meaning = enter(step);
    if (!context_.is_strict() && (meaning.orders || step.flow != Step::Flow::next)) {
        unite(here);
    }
    if (!meaning.waits.empty()) {
        for_each_warp_in(context_.is_strict() ? taken : here,
                         [&](size_t warp, uint32_t lanes) { waits_.wait(warp, lanes); });
    }
    if (!meaning.reads.empty() || !meaning.writes.empty()) {
        for_each_warp_in(taken, [&](size_t warp, uint32_t lanes) { waits_.check_registers(warp, lanes); });
    }
    if (meaning.too_soon_after) {
        for_each_warp_in(taken, [&](size_t warp, uint32_t lanes) {
            Deed earlier = context_.deed_of(warp, lanes, Deed::Verb::starts);
            earlier.step = *meaning.too_soon_after;
            context_.launch.findings.add(Problem::short_stall, earlier, context_.deed_of(warp, lanes));
        });
    }
    blanks_.note_arrival(here);
    blanks_.check_guard(step, here, taken);
}

void BatchChecker::order_after(const Meaning& meaning) {
    for_each_warp_in(context_.batch().active(), [&](size_t warp, uint32_t lanes) {
        if (meaning.meeting == Meaning::Meeting::lanes) {
            context_.threads.unite(warp, lanes);
        } else if (meaning.meeting == Meaning::Meeting::cluster_arrival) {
            meetings_.arrive_in_cluster(warp, lanes);
        } else if (meaning.meeting == Meaning::Meeting::cluster_wait) {
            meetings_.leave_cluster_wait(warp, lanes);
            departures_.note_unordered_news(warp);
        }
        if (meaning.release_fence || meaning.acquire_fence || !meaning.proxies.empty()) {
            flags_.fence(warp, lanes);
        }
        if (!meaning.tickets.empty()) {
            waits_.take_tickets(warp, lanes);
        }
    });
}

void BatchChecker::run(const Step& step, Stage stage, std::span<const Action> actions) {
    Batch& batch = context_.batch();
    const Meaning& meaning = enter(step);
    if (stage == Stage::arrival && step.flow == Step::Flow::barrier) {
        for_each_warp_in(batch.active(), [&](size_t warp, uint32_t lanes) { meetings_.note_waiting(warp, lanes); });
    } else if (stage == Stage::exchange && meaning.meeting == Meaning::Meeting::lanes) {
        unite(batch.active());
    }
    blanks_.before(stage);
    clear(touches_);
    bool sees_blanks = false;
    if (stage == Stage::main && meaning.accesses) {
        const std::unique_lock lock = lock_flags();
        begin_accesses();
        std::ranges::for_each(actions, [&](const Action& action) { action(batch); });
        sees_blanks = end_accesses();
    } else {
        std::ranges::for_each(actions, [&](const Action& action) { action(batch); });
    }
    blanks_.after(actions, touches_, sees_blanks);
    if (stage == Stage::main && meaning.orders) {
        order_after(meaning);
    }
}

void BatchChecker::on_allocation(uint64_t address, uint64_t bytes) {
    constexpr uint64_t fewest_between_sweeps = 1024;
    Shadow& shadow = context_.launch.shadow;
    Heap& heap = *context_.batch().launch().heap;
    shadow.add_blank({address, bytes});
    ++allocations_;
    if (allocations_ >= fewest_between_sweeps && 2 * allocations_ >= shadow.areas()) {
        allocations_ = 0;
        shadow.remove_if(AddressSpace::heap_base, AddressSpace::heap_base + Heap::extent,
                         [&](uint64_t base) { return !heap.find(base).holds(base, 1); });
    }
}

void BatchChecker::on_exit(const LaneMask& lanes) {
    for_each_warp_in(lanes, [&](size_t warp, uint32_t leaving) {
        context_.threads.note_exit(warp, leaving);
        departures_.note_exit(warp, leaving);
    });
}

}  // namespace assay::model::hazards
