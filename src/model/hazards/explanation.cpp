#include "model/hazards/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace assay::model::hazards {

void drop_repeats(std::vector<Slot>& slots) {
    std::ranges::sort(slots, {}, &Slot::index);
    slots.erase(std::ranges::unique(slots, {}, &Slot::index).begin(), slots.end());
}

void Explanation::finish() {
    std::set<uint32_t> results;
    std::set<uint32_t> sources;
    std::set<uint32_t> inputs;
    for (Meaning& meaning : meanings) {
        std::ranges::transform(meaning.inputs, std::inserter(inputs, inputs.end()), &Slot::index);
        for (Ticket& ticket : meaning.tickets) {
            std::ranges::sort(ticket.results);
            std::ranges::sort(ticket.sources);
            results.insert(ticket.results.begin(), ticket.results.end());
            sources.insert(ticket.sources.begin(), ticket.sources.end());
        }
    }
    for (Meaning& meaning : meanings) {
        std::erase_if(meaning.reads, [&](uint32_t number) { return !results.contains(number); });
        std::erase_if(meaning.writes,
                      [&](uint32_t number) { return !results.contains(number) && !sources.contains(number); });
        drop_repeats(meaning.inputs);
        drop_repeats(meaning.outputs);
        std::ranges::set_intersection(meaning.inputs, meaning.outputs, std::back_inserter(meaning.overwritten_inputs),
                                      {}, &Slot::index, &Slot::index);
        meaning.orders = meaning.accesses || meaning.release_fence || meaning.acquire_fence ||
                         !meaning.proxies.empty() || meaning.meeting != Meaning::Meeting::none ||
                         !meaning.waits.empty() || !meaning.tickets.empty();
        meaning.is_heeded =
            std::ranges::any_of(meaning.outputs, [&](Slot slot) { return inputs.contains(slot.index); });
        has_acquires |= meaning.acquire_fence || meaning.release_fence || (meaning.strength && meaning.acquires);
        has_async_proxy |= meaning.agent > Agent::copy;
        has_polls |= meaning.is_poll;
        has_partial_barriers |= meaning.is_poll || meaning.uses_mbarrier;
        has_strong_stores |= meaning.strength && meaning.use == Meaning::Use::moves && meaning.outputs.empty();
    }
}

bool flows_into(std::span<const Meaning> meanings, size_t source, size_t user) {
    std::set<uint32_t> derived;
    const auto takes_any = [&](const Meaning& meaning) {
        return std::ranges::any_of(meaning.inputs, [&](Slot slot) { return derived.contains(slot.index); });
    };
    for (size_t step = source; step < user; ++step) {
        if (step == source || (!meanings[step].accesses && takes_any(meanings[step]))) {
            std::ranges::transform(meanings[step].outputs, std::inserter(derived, derived.end()), &Slot::index);
        }
    }
    return takes_any(meanings[user]);
}

void mark_guesses(std::span<Meaning> meanings, const Program& program) {
    constexpr size_t farthest = 100;
    for (size_t swap = 0; swap < meanings.size(); ++swap) {
        for (size_t step = swap; meanings[swap].compares && step-- > swap - std::min(swap, farthest);) {
            Meaning& meaning = meanings[step];
            if (program.steps[step].flow == Step::Flow::barrier) {
                break;
            }
            if (meaning.accesses && !meaning.strength && flows_into(meanings, step, swap)) {
                meaning.is_guess = true;
                break;
            }
        }
    }
}

std::string name_among(std::span<const NamedRange> variables, Space space, uint64_t address) {
    for (const NamedRange& variable : variables) {
        if (variable.space == space && address >= variable.address && address - variable.address < variable.bytes) {
            return fmt::format("{} + {}", variable.name, with_commas(address - variable.address));
        }
    }
    return "";
}

}  // namespace assay::model::hazards
