#include "model/hazards/detours.hpp"

#include <algorithm>
#include <map>

namespace assay::model::hazards {
namespace {

constexpr size_t most_steps = 1000;

class DetourFinder {
public:
    DetourFinder(const Program& program, const Explanation& code) : steps_(program.steps), meanings_(code.meanings) {}

    /// Of the steps from `first` on, as far as any branch among them leads. A function goes on to its return.
    std::optional<size_t> find_end(size_t first, bool is_function) {
        size_t end = first + 1;
        for (size_t index = first; index < end; ++index) {
            if (index >= steps_.size() || ++seen_ > most_steps || !admit(index, first, is_function, end)) {
                return std::nullopt;
            }
            const bool goes_on =
                steps_[index].guard || meanings_[index].is_call || steps_[index].flow != Step::Flow::jump;
            end = is_function && goes_on ? std::max(end, index + 2) : end;
        }
        return end;
    }

    Detour detour;

private:
    bool admit(size_t index, size_t first, bool is_function, size_t& end) {
        const Step& step = steps_[index];
        const Meaning& meaning = meanings_[index];
        if (meaning.only_converges) {
            return true;
        }
        std::ranges::copy(meaning.inputs, std::back_inserter(detour.inputs));
        std::ranges::copy(meaning.outputs, std::back_inserter(detour.outputs));
        if (step.flow == Step::Flow::branch && meaning.is_call) {
            return find_end(step.target, true).has_value();
        }
        if (step.flow == Step::Flow::branch) {
            end = std::max(end, step.target + (is_function ? 1 : 0));
            return step.target > first;
        }
        if (step.flow != Step::Flow::next) {
            return step.flow == Step::Flow::jump && is_function && !meaning.is_call;
        }
        const bool only_loads = !meaning.outputs.empty() && !meaning.strength && !meaning.uses_mbarrier;
        return meaning.use != Meaning::Use::opaque && meaning.tickets.empty() && (!meaning.accesses || only_loads);
    }

    const std::vector<Step>& steps_;
    const std::vector<Meaning>& meanings_;
    size_t seen_ = 0;
};

using Paths = std::map<size_t, LaneMask>;

void add_lane(Paths& paths, size_t step, size_t lane, size_t warps) {
    paths.try_emplace(step, warps).first->second[lane / warp_size] |= 1U << lane % warp_size;
}

void take_step(Batch& batch, size_t index, const LaneMask& here, Paths& paths) {
    const Step& step = batch.program().steps[index];
    LaneMask taken = here;
    batch.enter(step);
    if (step.guard) {
        step.guard(batch, taken);
    }
    std::ranges::for_each(step.reads, [&](Slot slot) { batch.spell_out(slot); });
    batch.activate(taken, false);
    std::ranges::for_each(step.actions, [&](const Action& action) { action(batch); });
    batch.activate(here, false);
    batch.for_each_lane([&](size_t lane) {
        size_t next = index + 1;
        if (step.flow != Step::Flow::next && (taken[lane / warp_size] >> lane % warp_size & 1) != 0) {
            next = step.flow == Step::Flow::branch ? step.target : step.target_of(batch, lane);
        }
        add_lane(paths, next, lane, here.size());
    });
}

}  // namespace

std::optional<Detour> detour_after(size_t branch, const Program& program, const Explanation& code) {
    DetourFinder finder(program, code);
    const std::optional<size_t> join = finder.find_end(branch, false);
    if (!join) {
        return std::nullopt;
    }
    finder.detour.join = *join;
    drop_repeats(finder.detour.inputs);
    drop_repeats(finder.detour.outputs);
    return std::move(finder.detour);
}

bool follow_detour(Batch& batch, const Explanation& code, size_t branch, const Detour& detour, const LaneMask& here) {
    Paths paths = {{branch, here}};
    for (size_t count = 0; count < 4 * most_steps; ++count) {
        paths.erase(detour.join);
        if (paths.empty()) {
            return true;
        }
        const auto path = paths.extract(paths.begin());
        if (code.meanings[path.key()].only_converges) {
            batch.activate(path.mapped(), false);
            batch.for_each_lane([&](size_t lane) { add_lane(paths, path.key() + 1, lane, here.size()); });
        } else {
            take_step(batch, path.key(), path.mapped(), paths);
        }
    }
    return false;
}

}  // namespace assay::model::hazards
