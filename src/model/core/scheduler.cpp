#include "model/core/scheduler.hpp"

#include <algorithm>

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

using Flow = Step::Flow;

bool is_empty(const LaneMask& mask) {
    return std::ranges::all_of(mask, [](uint32_t word) { return word == 0; });
}

void include(LaneMask& mask, const LaneMask& more) {
    std::ranges::transform(mask, more, mask.begin(), std::bit_or());
}

void exclude(LaneMask& mask, const LaneMask& removed) {
    std::ranges::transform(mask, removed, mask.begin(), [](uint32_t a, uint32_t b) { return a & ~b; });
}

size_t first_lane_of(const LaneMask& mask) {
    const auto word = std::ranges::find_if(mask, [](uint32_t bits) { return bits != 0; });
    return (word - mask.begin()) * warp_size + std::countr_zero(*word);
}

}  // namespace

void Scheduler::start() {
    const size_t warps = batch_.lanes_per_group() / warp_size;
    const size_t threads = batch_.threads_per_group();
    alive_.assign(batch_.lanes() / warp_size, whole_warp);
    for (size_t partial = threads / warp_size; partial < warps; ++partial) {
        for (size_t warp = partial; warp < alive_.size(); warp += warps) {
            alive_[warp] = low_bits(threads - std::min(threads, partial * warp_size));
        }
    }
    current_ = alive_;
    position_ = batch_.launch().first_step;
    first_preferred_ = jumps_back_ = 0;
    has_exits_ = false;
    runnable_.clear();
    waiting_.clear();
    barriers_.reset();
}

Pause Scheduler::resume() {
    try {
        for (pause_ = Pause::done; pause_ == Pause::done;) {
            follow_path();
            if (!take_next_path()) {
                return Pause::done;
            }
        }
        return pause_;
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::interrupted) {
            throw;
        }
        throw Error(error.kind(), error.what(), steps_[position_].line, error.status());
    }
}

void Scheduler::add_path(Paths& paths, size_t step, const LaneMask& mask) {
    if (is_empty(mask)) {
        return;
    }
    if (const auto [path, is_new] = paths.try_emplace(step, mask); !is_new) {
        include(path->second, mask);
    }
}

bool Scheduler::take_next_path() {
    while (runnable_.empty()) {
        if (waiting_.empty()) {
            return false;
        }
        if (!release_waiting()) {
            report_deadlock();
        }
    }
    auto next = runnable_.lower_bound(first_preferred_);
    if (next == runnable_.end()) {
        first_preferred_ = 0;
        next = runnable_.begin();
    }
    position_ = next->first;
    current_ = std::move(next->second);
    runnable_.erase(next);
    return true;
}

void Scheduler::follow_path() {
    while (execute(steps_[position_])) {
        if (const auto met = runnable_.find(position_); met != runnable_.end()) {
            include(current_, met->second);
            runnable_.erase(met);
        }
    }
}

const LaneMask& Scheduler::guarded(const Step& step) {
    if (!step.guard) {
        return current_;
    }
    guarded_ = current_;
    step.guard(batch_, guarded_);
    return guarded_;
}

void Scheduler::run_actions(const Step& step, const std::vector<Action>& actions, const LaneMask& mask) {
    batch_.enter(step);
    if (&mask == &current_ && is_whole()) {
        batch_.activate_whole(mask);
    } else {
        batch_.activate(mask, mask == alive_);
    }
    if (batch_.lane_count() == 0) {
        return;
    }
    for (const Slot slot : step.reads) {
        batch_.spell_out(slot);
    }
    for (const Action& action : actions) {
        action(batch_);
    }
}

/// Returns whether the current path goes on, at the new position.
bool Scheduler::execute(const Step& step) {
    if (step.shortcut && !step.guard && is_whole() && step.shortcut(batch_)) {
        ++position_;
        return true;
    }
    const LaneMask& mask = guarded(step);
    switch (step.flow) {
        case Flow::next:
            run_actions(step, step.actions, mask);
            ++position_;
            return true;
        case Flow::branch: return branch(step, mask);
        case Flow::jump: jump(step, mask); return false;
        case Flow::exit: exit(mask); break;
        default: arrive(step, mask); break;
    }
    if (step.guard) {
        exclude(current_, mask);
        add_path(runnable_, position_ + 1, current_);
    }
    return false;
}

bool Scheduler::branch(const Step& step, const LaneMask& taken) {
    if (is_empty(taken)) {
        ++position_;
        return true;
    }
    const bool goes_back = step.target <= position_;
    const bool is_only_path = runnable_.empty() && waiting_.empty() && taken == current_;
    if (!is_only_path) {
        add_path(runnable_, step.target, taken);
        exclude(current_, taken);
        add_path(runnable_, position_ + 1, current_);
    }
    if (goes_back) {
        jump_back(step);
    }
    if (is_only_path && pause_ != Pause::done) {
        add_path(runnable_, step.target, current_);
    } else if (is_only_path) {
        position_ = step.target;
        first_preferred_ = position_ < first_preferred_ ? 0 : first_preferred_;
        return true;
    }
    return false;
}

void Scheduler::jump(const Step& step, const LaneMask& taken) {
    run_actions(step, step.actions, taken);
    bool goes_back = false;
    batch_.for_each_lane([&](size_t lane) {
        const size_t target = step.target_of(batch_, lane);
        goes_back |= target <= position_;
        runnable_.try_emplace(target, taken.size()).first->second[lane / warp_size] |= 1U << lane % warp_size;
    });
    exclude(current_, taken);
    add_path(runnable_, position_ + 1, current_);
    if (goes_back) {
        jump_back(step);
    }
}

void Scheduler::jump_back(const Step& step) {
    constexpr uint64_t jumps_per_check = 16;
    constexpr uint64_t jumps_per_turn = 256;
    if (++jumps_back_ % jumps_per_check == 0) {
        batch_.launch().check_time(step.line);
    }
    pause_ = batch_.pacer().after_jump_back();
    if (jumps_back_ % jumps_per_turn == 0 || pause_ == Pause::waiting) {
        first_preferred_ = position_ + 1;
        release_waiting();
    }
}

void Scheduler::exit(const LaneMask& mask) {
    has_exits_ = has_exits_ || !is_empty(mask);
    exclude(alive_, mask);
    if (Watcher* watcher = batch_.launch().watcher) {
        batch_.enter(steps_[position_]);
        watcher->on_exit(batch_, mask);
    }
}

void Scheduler::arrive(const Step& step, const LaneMask& mask) {
    run_actions(step, step.on_arrival, mask);
    if (Watcher* watcher = batch_.launch().watcher) {
        watcher->on_arrival(batch_, mask);
    }
    add_path(waiting_, position_, mask);
    if (waiting_.contains(position_)) {
        release_meeting(position_);
    }
}

bool Scheduler::release_waiting() {
    bool released = false;
    for (auto path = waiting_.begin(); path != waiting_.end();) {
        position_ = path->first;
        const size_t step_index = position_;
        released = release_meeting(step_index) || released;
        path = waiting_.upper_bound(step_index);
    }
    return released;
}

uint32_t Scheduler::members_ready(size_t warp, uint32_t arrived) const {
    const uint32_t* members = batch_[batch_.program().mailboxes->members] + warp * warp_size;
    uint32_t ready = 0;
    while (arrived != 0) {
        const unsigned first = std::countr_zero(arrived);
        if (bit_field(members[first], first, 1) == 0) {
            fault(
                "{} is not in its own member mask {:#x}, so the result is undefined; set its bit, or guard the "
                "instruction",
                batch_.describe(warp * warp_size + first), members[first]);
        }
        uint32_t alike = 0;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            alike |= (members[lane] == members[first] ? 1U : 0U) << lane;
        }
        alike &= arrived & members[first];
        ready |= alike == (members[first] & alive_[warp]) ? alike : 0;
        arrived &= ~alike;
    }
    return ready;
}

uint32_t Scheduler::warp_ready(const Step& step, const LaneMask& arrived, size_t warp) const {
    const size_t needed = step.warps;
    const size_t warps_per_group = batch_.lanes_per_group() / warp_size;
    const size_t first_in_group = warp % warps_per_group / needed * needed;
    const size_t first = warp - warp % warps_per_group + first_in_group;
    uint32_t ready = whole_warp;
    for (size_t other = first; other < first + needed; ++other) {
        if (first_in_group + needed > warps_per_group || alive_[other] != whole_warp) {
            fault("{} needs all {} threads around {}, and some are missing; make --group-size a multiple of {}",
                  step.instruction, needed * warp_size, batch_.describe(warp * warp_size), needed * warp_size);
        }
        ready = arrived[other] == whole_warp ? ready : 0;
    }
    return ready;
}

bool Scheduler::release_meeting(size_t step_index) {
    const Step& step = steps_[step_index];
    std::vector<size_t> partners;
    LaneMask arrived(alive_.size());
    for (const auto& [index, mask] : waiting_) {
        const bool is_alike = step.flow == Flow::barrier
                                  ? steps_[index].flow == Flow::barrier
                                  : step.flow == Flow::meet_members && steps_[index].instruction == step.instruction;
        if (index == step_index || is_alike) {
            partners.push_back(index);
            include(arrived, mask);
        }
    }
    LaneMask ready(alive_.size());
    if (step.flow == Flow::barrier) {
        ready = barriers_.release(arrived, alive_);
    } else {
        for (size_t warp = 0; warp < ready.size(); ++warp) {
            if (arrived[warp] != 0) {
                ready[warp] = step.flow == Flow::meet_members ? members_ready(warp, arrived[warp])
                                                              : warp_ready(step, arrived, warp);
            }
        }
    }
    if (is_empty(ready)) {
        return false;
    }
    if (step.exchange) {
        batch_.enter(step);
        batch_.activate(ready, ready == alive_);
        step.exchange(batch_);
    }
    let_go(partners, ready);
    return true;
}

void Scheduler::let_go(const std::vector<size_t>& step_indices, const LaneMask& ready) {
    for (const size_t index : step_indices) {
        LaneMask& waiting = waiting_.at(index);
        LaneMask going = waiting;
        exclude(waiting, ready);
        exclude(going, waiting);
        if (Watcher* watcher = batch_.launch().watcher) {
            batch_.enter(steps_[index]);
            watcher->on_departure(batch_, going);
        }
        run_actions(steps_[index], steps_[index].actions, going);
        add_path(runnable_, index + 1, going);
        if (is_empty(waiting)) {
            waiting_.erase(index);
        }
    }
}

void Scheduler::report_deadlock() {
    position_ = waiting_.begin()->first;
    const Step& step = steps_[position_];
    fault(
        "deadlock: {} waits at {}{}, which can never complete, as the threads that it needs wait elsewhere or do not "
        "exist; check the {} and the branches around it",
        batch_.describe(first_lane_of(waiting_.begin()->second)), step.flow == Flow::barrier ? "the barrier " : "",
        step.instruction, step.flow == Flow::barrier ? "barrier's number and thread count" : "member mask");
}

}  // namespace assay::model
