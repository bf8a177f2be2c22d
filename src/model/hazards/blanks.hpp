#pragma once

// Follows values that were never written. A step that takes one in is run a second time, as if that memory had held
// other bytes, and only the results that then differ depend on it. So nothing is reported that could not matter, and no
// instruction needs a rule of its own.

#include <map>
#include <memory_resource>

#include "model/hazards/detours.hpp"
#include "model/hazards/twin_memory.hpp"

namespace assay::model::hazards {

class Blanks {
public:
    using Stage = BatchWatcher::Stage;

    Blanks(Context& context, Histories& histories) : context_(context), memory_(context, histories) {}

    void start();

    /// Whether any lane has such a value among the current step's inputs.
    [[nodiscard]] bool reach_step() const { return registers_.any_in(context_.meaning().inputs); }

    /// The step's results in those lanes are sound.
    void clear_outputs(const LaneMask& lanes) { registers_.clear(context_.meaning().outputs, lanes); }

    /// Call it before each step.
    void note_arrival(const LaneMask& here) {
        if (!joins_.empty()) {
            compare_ways(here);
        }
    }

    void check_guard(const Step& step, const LaneMask& here, const LaneMask& taken);

    /// Around each stage of a step. `sees_blanks` says that it has read such memory.
    void before(Stage stage);
    void after(std::span<const Action> actions, Touches& touches, bool sees_blanks);

    // As a BatchWatcher's.
    void note_undefined(Word word, size_t lane) { undefined_.emplace_back(word, lane); }
    std::byte* divert(const Touch& touch);

private:
    /// Lanes whose twins took the other way of a branch, and what they would have at its end.
    struct Join {
        const Detour* detour = nullptr;
        LaneMask lanes;
        Taint taint;
        SavedSlots twins;
    };

    bool take_other_way(const LaneMask& lanes, Taint taint);
    void compare_ways(const LaneMask& here);
    bool run_diverted(const std::function<bool()>& work);
    [[nodiscard]] Taint taint_in(size_t lane) const;
    void tell(Problem problem, Taint taint, const Deed& deed);
    void follow_undefined();
    void follow_unrehearsed(const Touches& touches);
    void follow_update(const Touch& touch);
    bool rehearse(std::span<const Action> actions);
    void compare_touches(const Touches& real, bool has_faulted);
    void compare_results();

    Context& context_;
    TwinRegisters registers_;
    TwinMemory memory_;
    std::map<uint32_t, Deed> origins_;  // By step, the first read there.

    std::map<uint32_t, std::optional<Detour>> detours_;  // By the step of the branch.
    std::vector<Join> joins_;

    // Of the current stage.
    std::span<const Slot> inputs_;
    std::span<const Slot> outputs_;
    std::array<Slot, 5> mailboxes_{};
    bool is_fed_ = false;
    SavedSlots overwritten_;
    std::vector<std::pair<Word, size_t>> undefined_;

    // Of the second run.
    SavedSlots real_inputs_;
    SavedSlots real_outputs_;
    Touches twin_touches_;
    std::vector<std::byte*> twin_bytes_;
    std::pmr::monotonic_buffer_resource scratch_;
    std::vector<std::optional<Taint>> taints_;  // By lane, of all that it takes in.
    Taint any_taint_;
};

}  // namespace assay::model::hazards
