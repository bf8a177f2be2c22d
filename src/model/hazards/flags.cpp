#include "model/hazards/flags.hpp"

#include <algorithm>
#include <utility>

namespace assay::model::hazards {
namespace {

constexpr std::array<Scope, scopes> all_scopes = {Scope::group, Scope::cluster, Scope::device};

size_t index_of(Scope scope) {
    return static_cast<size_t>(scope);
}

/// What only a wider fence would acquire stays heard.
void acquire(Tidings& tidings, Scope scope) {
    for (size_t index = 0; index <= index_of(scope); ++index) {
        tidings.known.add(std::exchange(tidings.heard.at(index), {}));
    }
}

bool is_zero(const Touch& touch) {
    return std::all_of(touch.memory, touch.memory + touch.bytes, [](std::byte byte) { return byte == std::byte{}; });
}

}  // namespace

void Flags::start() {
    near_flags_.clear();
    locks_.clear();
}

/// Only the writes of its own cluster are followed.
void Flags::fence_proxy(size_t warp, Strand& strand) const {
    const uint32_t groups = context_.batch().launch().cluster().count();
    const uint32_t first = context_.threads.subject_of(warp).group / groups * groups;
    const Summary known = context_.threads.summary(warp, strand);
    for (const Facts& facts : {known.of_others, known.own}) {
        facts.for_each(first, first + groups, [&](Subject subject, const LaneTimes& times) {
            if (subject.agent == Agent::thread) {
                strand.tidings.known.add({subject.group, Agent::proxy, subject.warp}, times);
            }
        });
    }
}

void Flags::fence(size_t warp, uint32_t lanes) {
    const Meaning& meaning = context_.meaning();
    context_.threads.for_each_strand(warp, lanes, [&](Strand& strand) {
        if (meaning.acquire_fence) {
            acquire(strand.tidings, *meaning.acquire_fence);
        }
        if (meaning.release_fence) {
            std::fill_n(strand.tidings.released.begin(), index_of(*meaning.release_fence) + 1,
                        context_.threads.summary(warp, strand));
        }
        if (meaning.is_proxy_fence) {
            fence_proxy(warp, strand);
        }
    });
    for (; lanes != 0 && !locks_.empty(); lanes &= lanes - 1) {
        const auto held = locks_.find(warp * warp_size + std::countr_zero(lanes));
        if (held != locks_.end() && !held->second.has_entered) {
            held->second.acquired = std::max(held->second.acquired, meaning.acquire_fence);
        }
    }
}

void Flags::note_plain_accesses(std::span<const Touch> touches) {
    for (size_t index = 0; !locks_.empty() && index < touches.size(); ++index) {
        if (const auto held = locks_.find(touches[index].lane);
            held != locks_.end() && touches[index].space == Space::global) {
            held->second.has_entered = true;
        }
    }
}

/// A lock is a word of global memory that a compare-and-swap makes other than 0, and that the same thread then clears.
/// Returns the widest scope to which a write may release.
std::optional<Scope> Flags::follow_lock(const Touch& touch) {
    const Meaning& meaning = context_.meaning();
    if (touch.space != Space::global || (!meaning.compares && locks_.empty())) {
        return Scope::device;
    }
    const auto held = locks_.find(touch.lane);
    if (held != locks_.end() && held->second.address == touch.address && is_zero(touch)) {
        const HeldLock lock = locks_.extract(held).mapped();
        return lock.has_entered ? lock.acquired : Scope::device;
    }
    if (meaning.compares) {
        locks_[touch.lane] = {touch.address, meaning.acquires ? meaning.strength : std::nullopt};
    }
    return Scope::device;
}

Flags::NearKey Flags::key_of(const Touch& touch, Scope scope) const {
    const Batch& batch = context_.batch();
    const size_t group = touch.lane / batch.lanes_per_group();
    return {touch.space, touch.address, scope,
            scope == Scope::group ? group : group / batch.launch().cluster().count()};
}

const Facts* Flags::find_flag(const Touch& touch, Scope scope) const {
    if (scope != Scope::device) {
        const auto found = near_flags_.find(key_of(touch, scope));
        return found == near_flags_.end() ? nullptr : &found->second;
    }
    const auto& flags = context_.launch.flags;
    const auto found = touch.space == Space::global ? flags.find(touch.address) : flags.end();
    return found == flags.end() ? nullptr : &found->second;
}

void Flags::hear(const Touch& touch, uint32_t lanes) {
    const Meaning& meaning = context_.meaning();
    for (const Scope scope : all_scopes) {
        const Facts* const released = scope <= meaning.strength ? find_flag(touch, scope) : nullptr;
        if (released == nullptr) {
            continue;
        }
        const bool acquires = meaning.acquires || (scope == Scope::group && !context_.is_strict());
        context_.threads.for_each_strand(touch.lane / warp_size, lanes, [&](Strand& strand) {
            strand.take_in(*released, acquires ? std::nullopt : std::optional(scope));
        });
    }
}

/// An update keeps what the flag had; a store does not.
void Flags::publish(const Touch& touch, uint32_t lanes) {
    const Meaning& meaning = context_.meaning();
    const size_t warp = touch.lane / warp_size;
    const std::optional<Scope> widest = std::min(meaning.strength, follow_lock(touch));
    if (touch.access == Access::write && touch.space == Space::global) {
        context_.launch.flags.erase(touch.address);
    }
    for (uint32_t rest = lanes; rest != 0;) {
        const Strand& strand = context_.threads.strand_of(warp, rest);
        rest &= ~strand.lanes;
        const Summary summary = meaning.releases ? context_.threads.summary(warp, strand) : Summary();
        for (const Scope scope : all_scopes) {
            const Summary& released = meaning.releases ? summary : strand.tidings.released.at(index_of(scope));
            if (released.empty() || scope > widest) {
                break;
            }
            const bool is_news = scope == Scope::group
                                     ? released.time >= strand.of_group
                                     : scope == Scope::cluster && context_.batch().launch().cluster().count() > 1;
            if (scope == Scope::device && touch.space == Space::global) {
                released.add_to(context_.launch.flags[touch.address]);
            } else if (is_news) {
                released.add_to(near_flags_[key_of(touch, scope)]);
            }
        }
    }
}

void Flags::pass_through(std::span<const Touch> touches, bool has_changed_memory) {
    const bool is_per_lane = context_.meaning().replaces || !locks_.empty();
    for (size_t index = 0; index < touches.size(); ++index) {
        const Touch& touch = touches[index];
        if (touch.role != Touch::Role::data || (touch.space != Space::global && touch.space != Space::shared)) {
            continue;
        }
        uint32_t lanes = 1U << touch.lane % warp_size;
        while (!is_per_lane && index + 1 < touches.size() && touches[index + 1].memory == touch.memory &&
               touches[index + 1].lane / warp_size == touch.lane / warp_size) {
            lanes |= 1U << touches[++index].lane % warp_size;
        }
        if (touch.access != Access::write) {
            hear(touch, lanes);
        }
        if (touch.access == Access::write || (touch.access == Access::update && has_changed_memory)) {
            publish(touch, lanes);
        }
    }
}

}  // namespace assay::model::hazards
