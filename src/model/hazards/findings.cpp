#include "model/hazards/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/core/runnable_kernel.hpp"
#include "runtime/launch.hpp"

namespace assay::model::hazards {
namespace {

struct Wording {
    std::string_view kind;
    std::string_view problem;
};

Wording wording_of(Problem problem) {
    switch (problem) {
        case Problem::race:
            return {"race", "two threads reach the same memory, one writes it, and nothing orders them"};
        case Problem::narrow_scope:
            return {"race", "two groups reach the same memory with atomic accesses whose scope leaves the other out"};
        case Problem::unordered_commands:
            return {"stream-race",
                    "work on two streams reaches the same memory, one writes it, and nothing orders them"};
        case Problem::in_flight: return {"in-flight", "memory is used while asynchronous work may still be at it"};
        case Problem::no_proxy_fence:
            return {"proxy-fence", "asynchronous work reads what a thread wrote, with no proxy fence between them"};
        case Problem::no_map_fence:
            return {"proxy-fence", "a copy uses a tensor map that a thread wrote, with no fence for it between them"};
        case Problem::early_departure:
            return {"race", "a group may leave while its shared memory is in use by another of its cluster"};
        case Problem::register_in_flight:
            return {"in-flight", "a register is used while an earlier instruction may still be at it"};
        case Problem::short_stall: return {"in-flight", "a result is read before its stall count allows"};
        case Problem::split_barrier: return {"barrier", "the threads of a group meet at different aligned barriers"};
        case Problem::blank_address: return {"unwritten", "an address depends on a value that was never written"};
        case Problem::blank_branch: return {"unwritten", "a branch depends on a value that was never written"};
        case Problem::blank_result: return {"unwritten", "a result depends on a value that was never written"};
        case Problem::blank_update: return {"unwritten", "an atomic updates memory that was never written"};
        case Problem::blank_barrier: return {"unwritten", "an mbarrier is used that was never initialised"};
    }
    return {};
}

std::string threads_of(const Deed& deed) {
    if (deed.subject.warp == Subject::whole_group) {
        return "a thread";
    }
    const unsigned first = deed.subject.warp * warp_size + std::countr_zero(deed.lanes);
    const unsigned last = deed.subject.warp * warp_size + std::bit_width(deed.lanes) - 1;
    return first == last ? fmt::format("thread {} of group {}", first, deed.subject.group)
                         : fmt::format("one of threads {} to {} of group {}", first, last, deed.subject.group);
}

std::string actor_of(const Deed& deed) {
    switch (deed.subject.agent) {
        case Agent::thread: return threads_of(deed);
        case Agent::product: return "a product started by " + threads_of(deed);
        default: return "a copy started by " + threads_of(deed);
    }
}

std::string_view text_of(Deed::Verb verb) {
    constexpr std::string_view texts[] = {"reads",   "writes",
                                          "updates", "starts the instruction",
                                          "uses it", "shuffles from a lane that takes no part",
                                          "arrives", "leaves last"};
    return texts[static_cast<size_t>(verb)];
}

const Explanation& explanation_of(const LoadedKernel& kernel) {
    return static_cast<const RunnableKernel&>(kernel).explanation();
}

std::string_view wait_for(Agent agent) {
    switch (agent) {
        case Agent::copy: return "the copy (cp.async.wait_group, with a count that leaves it out)";
        case Agent::store_reads:
        case Agent::store_writes: return "the copy (cp.async.bulk.commit_group and wait_group)";
        case Agent::product: return "the product (wgmma.commit_group and wait_group)";
        default: return "the phase of the copy's mbarrier";
    }
}

}  // namespace

void Findings::add(Problem problem, const std::optional<Deed>& earlier, const Deed& later) {
    const uint32_t other_step = earlier ? earlier->step : later.step;
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] =
        by_steps_.try_emplace({problem, earlier ? earlier->other_command : 0, std::min(other_step, later.step),
                               std::max(other_step, later.step)},
                              findings_.size());
    if (is_new) {
        findings_.push_back({problem, earlier, later});
    }
    ++findings_[entry->second].count;
}

std::string Findings::location_of(const Deed& deed, const LoadedKernel* kernel) const {
    const Space space = deed.space.value();
    std::string name = kernel == nullptr ? "" : explanation_of(*kernel).variable_at(space, deed.address);
    const auto* const call = std::get_if<KernelCall>(&command_);
    if (name.empty() && space == Space::global && call != nullptr && deed.other_command == 0) {
        name = argument_near(deed.address, call->kernel->signature(), call->arguments);
    }
    return fmt::format(" {} address {:#x}{}",
                       space == Space::global ? "global" : (space == Space::shared ? "shared" : "local"), deed.address,
                       name.empty() ? "" : ", which is " + name);
}

Hazard::Party Findings::party_of(const Deed& deed) const {
    const auto* const call = std::get_if<KernelCall>(&command_);
    std::shared_ptr<const LoadedKernel> kernel = call == nullptr ? nullptr : call->kernel;
    std::string_view noun;
    if (deed.other_command != 0 || !kernel) {
        const Timeline::Entry entry =
            moment_.timeline->entry_of(deed.other_command != 0 ? deed.other_command : moment_.number);
        kernel = entry.kernel.lock();
        noun = entry.noun;
    }
    Hazard::Party party{fmt::format("{} {}{}", kernel ? actor_of(deed) : std::string(noun), text_of(deed.verb),
                                    deed.space ? location_of(deed, kernel.get()) : "")};
    if (kernel) {
        party.kernel = kernel->signature().name;
        party.place = explanation_of(*kernel).place_of(deed.step);
    } else {
        party.place.instruction = noun;
    }
    return party;
}

std::string Findings::remedy_for(const Finding& finding) const {
    const Subject first = finding.earlier.value_or(finding.later).subject;
    const Subject second = finding.later.subject;
    switch (finding.problem) {
        case Problem::race:
            if (first.group == second.group) {
                return first.warp == second.warp ? "put __syncwarp() between them, or let only one thread write"
                                                 : "put a barrier between them, such as __syncthreads()";
            }
            return finding.later.space == Space::shared ? "put a barrier of the cluster, or an mbarrier, between them"
                                                        : "order them by a flag or lock, with a fence of the device's "
                                                          "scope on each side; or use atomics, "
                                                          "or two launches";
        case Problem::narrow_scope: return "give both the device's scope";
        case Problem::unordered_commands:
            return "record an event after the one, and let the other's stream wait for it";
        case Problem::in_flight:
            return fmt::format("wait for {} first; other threads then need a barrier too",
                               wait_for(first.agent == Agent::thread ? second.agent : first.agent));
        case Problem::no_proxy_fence:
            return "put fence.proxy.async after the write, and before the barrier that follows";
        case Problem::no_map_fence:
            return "put fence.proxy.tensormap::generic.release, and then .acquire, between them";
        case Problem::early_departure: return "let the group wait for that, at an mbarrier or the cluster's barrier";
        case Problem::register_in_flight: return explanation_of(*std::get<KernelCall>(command_).kernel).wait_advice;
        case Problem::short_stall: return "raise the stall counts between them, or write the instructions as text";
        case Problem::split_barrier: return "let the whole group take each branch around a barrier alike";
        case Problem::blank_barrier: return "initialise it, and put a barrier before its first use";
        default:
            return finding.earlier && finding.earlier->verb == Deed::Verb::takes_absent_lane
                       ? "let that lane take part, or do not use what comes from it"
                       : "write that memory first, or do not use what is read from it";
    }
}

std::vector<Hazard> Findings::worded(bool with_other_commands) const {
    const auto* const call = std::get_if<KernelCall>(&command_);
    std::vector<Hazard> hazards;
    for (const Finding& finding : findings_) {
        if (finding.problem == Problem::unordered_commands && !with_other_commands) {
            continue;
        }
        const Wording wording = wording_of(finding.problem);
        Hazard& hazard = hazards.emplace_back(Hazard{.kind = std::string(wording.kind),
                                                     .kernel = call == nullptr ? "" : call->kernel->signature().name,
                                                     .problem = std::string(wording.problem),
                                                     .remedy = remedy_for(finding),
                                                     .count = finding.count});
        if (finding.earlier) {
            hazard.parties.push_back(party_of(*finding.earlier));
        }
        hazard.parties.push_back(party_of(finding.later));
    }
    return hazards;
}

}  // namespace assay::model::hazards
