#include "model/hazards/flags.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "model/hazards/spreads.hpp"
#include "model/hazards/twin_registers.hpp"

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

std::vector<Agent> proxies_of(const Meaning& fence, const Batch& batch, size_t warp, uint32_t lanes) {
    if (fence.map_address.empty()) {
        return fence.proxies;
    }
    std::set<Agent> proxies;
    for (; lanes != 0; lanes &= lanes - 1) {
        uint64_t address = 0;
        for (const Slot part : std::views::reverse(fence.map_address)) {
            address = address << 32 | value_in(batch, part, warp * warp_size + std::countr_zero(lanes));
        }
        proxies.insert(proxy_of_map_at(address + fence.map_offset));
    }
    return {proxies.begin(), proxies.end()};
}

bool is_zero(const Touch& touch) {
    return std::all_of(touch.memory, touch.memory + touch.bytes, [](std::byte byte) { return byte == std::byte{}; });
}

}  // namespace

void Flags::start() {
    near_flags_.clear();
    locks_.clear();
    context_.last_contacts.clear();
}

/// Only the writes of its own cluster are followed.
void Flags::fence_proxy(size_t warp, uint32_t lanes, Strand& strand) const {
    const uint32_t groups = context_.batch().launch().cluster().count();
    const uint32_t first = context_.threads.subject_of(warp).group / groups * groups;
    const Summary known = context_.threads.summary(warp, strand);
    const std::vector<Agent> proxies = proxies_of(context_.meaning(), context_.batch(), warp, lanes);
    for (const Facts& facts : {known.of_others, known.own}) {
        facts.for_each(first, first + groups, [&](Subject subject, const LaneTimes& times) {
            if (subject.agent != Agent::thread) {
                return;
            }
            for (const Agent proxy : proxies) {
                strand.tidings.known.add({subject.group, proxy, subject.warp}, times);
            }
        });
    }
}

void Flags::fence(size_t warp, uint32_t lanes) {
    const Meaning& meaning = context_.meaning();
    context_.threads.for_each_strand(warp, lanes, [&](Strand& strand) {
        if (meaning.acquire_fence) {
            acquire(strand.tidings, *meaning.acquire_fence);
            strand.has_heard_at_lock &= meaning.acquire_fence != Scope::device;
        }
        if (meaning.release_fence) {
            std::fill_n(strand.tidings.released.begin(), index_of(*meaning.release_fence) + 1,
                        context_.threads.summary(warp, strand));
        }
        if (!meaning.proxies.empty()) {
            fence_proxy(warp, lanes & strand.lanes, strand);
        }
    });
    for (; lanes != 0 && !locks_.empty(); lanes &= lanes - 1) {
        HeldLock& held = locks_[warp * warp_size + std::countr_zero(lanes)];
        held.acquired = held.has_entered ? held.acquired : std::max(held.acquired, meaning.acquire_fence);
    }
}

void Flags::note_plain_accesses(Touches& listed) {
    if (locks_.empty()) {
        return;
    }
    list_lanes(listed);
    for (const Touch& touch : listed.all) {
        locks_[touch.lane].has_entered |= touch.space == Space::global;
    }
}

/// A holder that read nothing of the earlier ones' cannot know that it was not the first.
void Flags::forget_if_unused(const HeldLock& lock, size_t lane) {
    if (lock.has_entered && context_.last_contacts[lane / context_.batch().lanes_per_group()] <= lock.since) {
        context_.threads.for_each_strand(lane / warp_size, 1U << lane % warp_size, [&](Strand& strand) {
            strand.tidings.known = lock.known_before;
            strand.tidings.heard = {};
            strand.last_flag = {};
        });
    }
}

/// A lock is a word of global memory that a compare-and-swap makes other than 0, and that the same thread then clears.
/// Returns the widest scope to which the lanes may release: a holder that did not acquire would race had it come
/// second.
std::optional<Scope> Flags::follow_locks(const Touch& touch, uint32_t lanes) {
    const Meaning& meaning = context_.meaning();
    if (touch.space != Space::global || touch.access == Access::read || (!meaning.compares && locks_.empty())) {
        return Scope::device;
    }
    locks_.resize(context_.batch().lanes());
    context_.last_contacts.resize(context_.batch().groups());
    const size_t warp = touch.lane / warp_size;
    const bool clears = is_zero(touch);
    std::optional<Scope> widest;
    for (; lanes != 0; lanes &= lanes - 1) {
        const size_t lane = warp * warp_size + std::countr_zero(lanes);
        HeldLock& held = locks_[lane];
        const bool unlocks = held.address == touch.address && clears;
        widest = std::max(widest, unlocks && held.has_entered ? held.acquired : Scope::device);
        if (unlocks) {
            unlocked_.emplace_back(lane, std::exchange(held, {}));
        } else if (meaning.compares) {
            if (held.address != touch.address || held.has_entered) {
                held = {.address = touch.address,
                        .known_before = context_.threads.strand_of(warp, lanes).tidings.known};
            }
            held.acquired = meaning.acquires ? meaning.strength : std::nullopt;
            held.since = context_.threads.now();
        }
    }
    return widest;
}

Flags::NearKey Flags::key_of(const Touch& touch, Scope scope) const {
    const Batch& batch = context_.batch();
    const size_t group = touch.lane / batch.lanes_per_group();
    return {touch.space, touch.address, scope,
            scope == Scope::group ? group : group / batch.launch().cluster().count()};
}

const Facts* Flags::find_flag(const Touch& touch, Scope scope) const {
    if (scope != Scope::device) {
        const auto found = near_flags_.empty() ? near_flags_.end() : near_flags_.find(key_of(touch, scope));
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
        const bool is_lock = meaning.compares && touch.space == Space::global;
        const bool acquires = meaning.acquires || (scope == Scope::group && !context_.is_strict() && !is_lock);
        context_.threads.for_each_strand(touch.lane / warp_size, lanes, [&](Strand& strand) {
            strand.has_heard_at_lock |= is_lock && !acquires;
            strand.take_in(*released, acquires ? std::nullopt : std::optional(scope));
        });
    }
}

/// An update keeps what the flag had; a store does not.
void Flags::publish(const Touch& touch, uint32_t lanes, std::optional<Scope> most) {
    const Meaning& meaning = context_.meaning();
    const size_t warp = touch.lane / warp_size;
    const std::optional<Scope> widest = std::min(meaning.strength, most);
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

/// No flag has anything to tell, and the threads have released nothing that their group does not know.
bool Flags::are_idle_in_shared() const {
    const Batch& batch = context_.batch();
    bool has_news = context_.meaning().releases || !near_flags_.empty();
    const bool is_alone = batch.launch().cluster().count() == 1;
    for_each_warp_in(batch.active(), [&](size_t warp, uint32_t lanes) {
        for (uint32_t rest = lanes; rest != 0;) {
            const Strand& strand = context_.threads.strand_of(warp, rest);
            rest &= ~strand.lanes;
            const Summary& released = strand.tidings.released.front();
            has_news |= !released.empty() && (released.time >= strand.of_group || !is_alone);
        }
    });
    return !has_news;
}

void Flags::pass_through(Touches& listed, bool has_changed_memory) {
    if (context_.meaning().is_in_shared && are_idle_in_shared()) {
        return;
    }
    list_lanes(listed);
    const std::span<const Touch> touches = listed.all;
    for (size_t index = 0; index < touches.size(); ++index) {
        const Touch& touch = touches[index];
        if (touch.role != Touch::Role::data || (touch.space != Space::global && touch.space != Space::shared)) {
            continue;
        }
        uint32_t lanes = 1U << touch.lane % warp_size;
        while (index + 1 < touches.size() && touches[index + 1].memory == touch.memory &&
               touches[index + 1].lane / warp_size == touch.lane / warp_size) {
            lanes |= 1U << touches[++index].lane % warp_size;
        }
        const std::optional<Scope> most = follow_locks(touch, lanes);
        if (touch.access != Access::write) {
            hear(touch, lanes);
        }
        if (touch.access == Access::write || (touch.access == Access::update && has_changed_memory)) {
            publish(touch, lanes, most);
        }
    }
    for (const auto& [lane, lock] : std::exchange(unlocked_, {})) {
        forget_if_unused(lock, lane);
    }
}

}  // namespace assay::model::hazards
