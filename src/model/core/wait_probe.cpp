#include "model/core/wait_probe.hpp"

#include <functional>
#include <span>
#include <string_view>
#include <utility>

namespace assay::model {
namespace {

/// In these, the threads settle into the order in which they will take turns.
constexpr uint64_t jumps_before_snapshot = 64;

size_t hash_of_bytes(std::span<const std::byte> bytes) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace

void WaitProbe::reset() {
    traffic_ = {};
    quiet_jumps_ = jumps_since_probe_ = 0;
    failures_ = 0;
    is_running_ = false;
}

void WaitProbe::consider(uint64_t jumps) {
    if (is_running_) {
        return;
    }
    const Traffic before = std::exchange(traffic_, batch_.memory().traffic());
    const bool is_quiet = traffic_.changes == before.changes;
    quiet_jumps_ = traffic_.global_changes == before.global_changes ? quiet_jumps_ + jumps : 0;
    jumps_since_probe_ = is_quiet ? jumps_since_probe_ + jumps : 0;

    // Each failure doubles the interval, so a loop that is really at work loses little.
    const bool seems_to_wait = batch_.pacer().take_any_wait();
    const uint64_t interval = uint64_t{seems_to_wait ? 256U : 2048U} << failures_;
    if (jumps_since_probe_ >= interval && traffic_.looks != before.looks && !batch_.has_extra()) {
        is_running_ = true;
        jumps_ = 0;
        most_jumps_ = jumps_before_snapshot + interval / 4;
        batch_.clock().set_stopped(seems_to_wait);
    }
}

bool WaitProbe::after_jump_back(size_t schedule, const LaneMask& alive) {
    if (batch_.memory().traffic().changes != traffic_.changes) {
        stop();
    } else if (++jumps_ == jumps_before_snapshot) {
        take_snapshot(schedule, alive);
    } else if (jumps_ > jumps_before_snapshot && schedule == schedule_ && !looks_.empty() && is_as_snapshot(alive)) {
        reads_clock_ = batch_.clock().looks() != clock_looks_;
        stop();
        return true;
    } else if (jumps_ == most_jumps_) {
        ++failures_;
        stop();
    }
    return false;
}

size_t WaitProbe::hash_of(size_t part, const LaneMask& alive) {
    const std::vector<Slot>& registers = batch_.program().registers;
    if (part == registers.size()) {
        return hash_of_bytes(batch_.memory().all_local());
    }
    const Slot slot = registers[part];
    batch_.spell_out(slot);
    std::vector<uint64_t> values(batch_.lanes());
    for (size_t lane = 0; lane < values.size(); ++lane) {
        const uint64_t value = slot.is_wide ? batch_[Wide{slot.index}][lane] : batch_[Word{slot.index}][lane];
        values[lane] = (alive[lane / warp_size] >> lane % warp_size & 1) != 0 ? value : 0;
    }
    return hash_of_bytes(std::as_bytes(std::span(values)));
}

void WaitProbe::take_snapshot(size_t schedule, const LaneMask& alive) {
    schedule_ = schedule;
    snapshot_.resize(batch_.program().registers.size() + 1);
    for (size_t part = 0; part < snapshot_.size(); ++part) {
        snapshot_[part] = hash_of(part, alive);
    }
    clock_looks_ = batch_.clock().looks();
    looks_.clear();
    batch_.memory().log_looks(&looks_);
}

bool WaitProbe::is_as_snapshot(const LaneMask& alive) {
    for (size_t count = 0; count < snapshot_.size(); ++count) {
        if (hash_of(restless_part_, alive) != snapshot_[restless_part_]) {
            return false;
        }
        restless_part_ = (restless_part_ + 1) % snapshot_.size();
    }
    return true;
}

void WaitProbe::stop() {
    is_running_ = false;
    jumps_since_probe_ = 0;
    batch_.clock().set_stopped(false);
    batch_.memory().log_looks(nullptr);
}

}  // namespace assay::model
