#include "model/hazards/blanks.hpp"

#include <algorithm>
#include <cstring>

#include "assay/error.hpp"

namespace assay::model::hazards {

namespace {

/// Shifts and logic move bytes about, but they also do arithmetic.
bool differs_only_by_strays(uint64_t twin, uint64_t real) {
    for (; twin != real; twin >>= 8, real >>= 8) {
        const auto byte = static_cast<std::byte>(twin);
        if (byte != static_cast<std::byte>(real) && byte != std::byte{} && std::ranges::count(stray_bytes, byte) == 0) {
            return false;
        }
    }
    return true;
}

}  // namespace

void Blanks::start() {
    registers_.start(context_.batch());
    memory_.start();
    origins_.clear();
    joins_.clear();
    if (const std::optional<Mailboxes>& mail = context_.batch().program().mailboxes) {
        mailboxes_ = {mail->value.slot(), mail->first.slot(), mail->second.slot(), mail->result.slot(),
                      mail->flag.slot()};
    }
}

void Blanks::tell(Problem problem, Taint taint, const Deed& deed) {
    const auto origin = origins_.find(taint.origin);
    context_.launch.findings.add(problem, origin == origins_.end() ? std::nullopt : std::optional(origin->second),
                                 deed);
}

void Blanks::check_guard(const Step& step, const LaneMask& here, const LaneMask& taken) {
    const Meaning& meaning = context_.meaning();
    const bool decides = step.guard || step.flow == Step::Flow::jump;
    if (!decides || !registers_.any_in(meaning.inputs, here)) {
        return;
    }
    Batch& batch = context_.batch();
    LaneMask twin = step.flow == Step::Flow::jump ? LaneMask(here.size()) : here;
    if (step.flow != Step::Flow::jump) {
        real_inputs_.save(batch, meaning.inputs);
        registers_.put_in(batch, meaning.inputs);
        step.guard(batch, twin);
        real_inputs_.restore(batch);
    }
    std::vector<std::pair<size_t, Taint>> doubtful;
    for (size_t warp = 0; warp < here.size(); ++warp) {
        twin[warp] ^= taken[warp];
        for (const Join& join : joins_) {
            twin[warp] &= ~join.lanes[warp];
        }
        for (uint32_t rest = twin[warp]; rest != 0; rest &= rest - 1) {
            const size_t lane = warp * warp_size + std::countr_zero(rest);
            if (const std::optional<Taint> taint = registers_.taint_of(meaning.inputs, lane)) {
                doubtful.emplace_back(lane, *taint);
            }
        }
    }
    if (doubtful.empty() || take_other_way(twin, doubtful.front().second)) {
        return;
    }
    const auto [lane, taint] = doubtful.front();
    tell(Problem::blank_branch, taint, context_.deed_of(lane / warp_size, 1U << lane % warp_size));
}

/// Returns false if the step decides on more than values.
bool Blanks::take_other_way(const LaneMask& lanes, Taint taint) {
    Batch& batch = context_.batch();
    const auto [entry, is_new] = detours_.try_emplace(context_.step);
    if (is_new) {
        entry->second = detour_after(context_.step, batch.program(), context_.launch.code);
    }
    if (!entry->second) {
        return false;
    }
    Join join{&*entry->second, lanes, {taint.origin, true}};
    const Detour& detour = *join.detour;
    real_inputs_.save(batch, detour.inputs);
    real_outputs_.save(batch, detour.outputs);
    registers_.put_in(batch, detour.inputs);
    registers_.put_in(batch, detour.outputs);
    taints_.assign(batch.lanes(), std::nullopt);
    bool has_joined = false;
    batch.with_active(lanes, [&] {
        has_joined =
            run_diverted([&] { return follow_detour(batch, context_.launch.code, context_.step, detour, lanes); });
    });
    batch.enter(batch.program().steps[context_.step]);
    join.twins.save(batch, detour.outputs);
    real_inputs_.restore(batch);
    real_outputs_.restore(batch);
    if (has_joined) {
        joins_.push_back(std::move(join));
    }
    return has_joined;
}

void Blanks::compare_ways(const LaneMask& here) {
    Batch& batch = context_.batch();
    for (Join& join : joins_) {
        if (join.detour->join != context_.step) {
            continue;
        }
        LaneMask arrived = here;
        for (size_t warp = 0; warp < here.size(); ++warp) {
            arrived[warp] &= join.lanes[warp];
            join.lanes[warp] &= ~here[warp];
        }
        const std::vector<Slot>& outputs = join.detour->outputs;
        registers_.clear(outputs, arrived);
        batch.with_active(arrived, [&] {
            for (size_t place = 0; place < outputs.size(); ++place) {
                batch.spell_out(outputs[place]);
                batch.for_each_lane([&](size_t lane) {
                    if (const uint64_t twin = join.twins.value(place, lane);
                        twin != value_in(batch, outputs[place], lane)) {
                        registers_.set(outputs[place], lane, twin, join.taint);
                    }
                });
            }
        });
    }
    std::erase_if(joins_,
                  [](const Join& join) { return std::ranges::count(join.lanes, 0U) == std::ssize(join.lanes); });
}

void Blanks::before(Stage stage) {
    constexpr size_t mailbox_inputs = 3;
    const Meaning& meaning = context_.meaning();
    const Step::Flow flow = context_.batch().step().flow;
    const bool has_mail = context_.batch().program().mailboxes && flow >= Step::Flow::meet_members;
    const std::span<const Slot> mail(mailboxes_.data(), has_mail ? mailboxes_.size() : 0);
    inputs_ = stage == Stage::exchange ? mail.first(std::min(mail.size(), mailbox_inputs)) : meaning.inputs;
    outputs_ = stage == Stage::exchange ? mail.subspan(inputs_.size()) : meaning.outputs;
    if (stage == Stage::arrival) {
        registers_.clear(mail, context_.batch().active());
    }
    is_fed_ = registers_.any_in(inputs_, context_.batch().active());
    if (meaning.use != Meaning::Use::opaque && (is_fed_ || meaning.accesses)) {
        overwritten_.save(context_.batch(),
                          stage == Stage::exchange ? std::span<const Slot>() : meaning.overwritten_inputs);
    }
}

void Blanks::after(std::span<const Action> actions, Touches& touches, bool sees_blanks) {
    const Meaning& meaning = context_.meaning();
    const auto is_plain = [](const Touch& touch) {
        return touch.access != Access::update || touch.role != Touch::Role::data;
    };
    const bool is_involved = (is_fed_ || sees_blanks) && !meaning.is_guess;
    const bool can_rehearse = meaning.use == Meaning::Use::moves || meaning.use == Meaning::Use::computes;
    if (is_involved && actions.empty()) {
        return;
    }
    if (is_involved) {
        list_lanes(touches);
    }
    if (is_involved && can_rehearse && std::ranges::all_of(touches.all, is_plain)) {
        const size_t known_undefined = undefined_.size();
        const bool has_faulted = !rehearse(actions);
        undefined_.resize(known_undefined);
        compare_touches(touches, has_faulted);
        if (!has_faulted) {
            compare_results();
        }
        real_inputs_.restore(context_.batch());
        real_outputs_.restore(context_.batch());
    } else {
        if (is_involved) {
            follow_unrehearsed(touches);
        }
        registers_.clear(outputs_, context_.batch().active());
    }
    follow_undefined();
}

void Blanks::follow_undefined() {
    constexpr uint32_t stray_word = 0xffff7b7b;  // Of stray bytes, and a NaN.
    for (const auto& [word, lane] : undefined_) {
        origins_.try_emplace(context_.step,
                             context_.deed_of(lane / warp_size, 1U << lane % warp_size, Deed::Verb::takes_absent_lane));
        registers_.set(word.slot(), lane, stray_word, {context_.step});
    }
    undefined_.clear();
}

void Blanks::follow_unrehearsed(const Touches& touches) {
    for (const Touch& touch : touches.all) {
        if (touch.role >= Touch::Role::barrier) {
            if (touch.access != Access::write && memory_.count_blanks(touch) != 0) {
                context_.launch.findings.add(Problem::blank_barrier, std::nullopt, context_.deed_of(touch));
            }
        } else if (touch.access == Access::update) {
            follow_update(touch);
        } else if (context_.meaning().use == Meaning::Use::shows && memory_.count_blanks(touch) != 0) {
            std::vector<std::byte> ignored(touch.bytes);
            tell(Problem::blank_result, memory_.read(touch, ignored.data()).value_or(Taint{}), context_.deed_of(touch));
        }
    }
}

/// A cell that is only partly blank passes, as an atomic on a half takes the whole word.
void Blanks::follow_update(const Touch& touch) {
    const Meaning& meaning = context_.meaning();
    std::optional<Taint> taint = registers_.taint_of(inputs_, touch.lane);
    taint = taint && meaning.replaces && !taint->is_computed ? std::nullopt : taint;
    const bool is_exchange = meaning.replaces && !meaning.compares;
    const bool is_blank = !is_exchange && memory_.count_blanks(touch) == touch.bytes;
    if (touch.space != Space::global && (taint || is_blank)) {
        origins_.try_emplace(context_.step, context_.deed_of(touch));
        std::vector<std::byte> twin(touch.memory, touch.memory + touch.bytes);
        std::ranges::transform(twin, twin.begin(), std::bit_not());
        return memory_.write(touch, twin.data(), {taint ? taint->origin : context_.step, true});
    }
    if (taint) {
        tell(Problem::blank_result, *taint, context_.deed_of(touch));
    } else if (is_blank) {
        context_.launch.findings.add(Problem::blank_update, std::nullopt, context_.deed_of(touch));
    }
    if (is_blank || is_exchange) {
        memory_.note_written(touch);
    }
}

std::byte* Blanks::divert(const Touch& touch) {
    auto* const bytes = static_cast<std::byte*>(scratch_.allocate(std::max(touch.bytes, 1U)));
    std::memcpy(bytes, touch.memory, touch.bytes);
    twin_bytes_.push_back(bytes);
    const std::optional<Taint> taint = touch.access == Access::write ? std::nullopt : memory_.read(touch, bytes);
    if (taint) {
        if (taint->origin == context_.step) {
            origins_.try_emplace(context_.step, context_.deed_of(touch));
        }
        std::optional<Taint>& of_lane = taints_[touch.lane];
        of_lane = !of_lane || taint->is_computed ? taint : of_lane;
        any_taint_ = *of_lane;
    }
    return bytes;
}

/// A fault counts as failure.
bool Blanks::run_diverted(const std::function<bool()>& work) {
    Memory& memory = context_.batch().memory();
    scratch_.release();
    twin_bytes_.clear();
    clear(twin_touches_);
    memory.list_touches(&twin_touches_);
    memory.set_diverting(true);
    bool has_worked = false;
    try {
        has_worked = work();
    } catch (const Error&) {
        has_worked = false;
    }
    memory.set_diverting(false);
    memory.list_touches(nullptr);
    return has_worked;
}

/// Leaves the twin results in the registers. Returns false after a fault.
bool Blanks::rehearse(std::span<const Action> actions) {
    Batch& batch = context_.batch();
    taints_.assign(batch.lanes(), std::nullopt);
    if (is_fed_) {
        batch.for_each_lane([&](size_t lane) {
            taints_[lane] = registers_.taint_of(inputs_, lane);
            any_taint_ = taints_[lane].value_or(any_taint_);
        });
    }
    real_outputs_.save(batch, outputs_);
    real_inputs_.save(batch, inputs_);
    overwritten_.restore(batch);
    registers_.put_in(batch, inputs_);
    registers_.put_in(batch, outputs_);

    return run_diverted([&] {
        std::ranges::for_each(actions, [&](const Action& action) { action(batch); });
        return true;
    });
}

Taint Blanks::taint_in(size_t lane) const {
    const Taint taint = taints_[lane].value_or(any_taint_);
    return {taint.origin, taint.is_computed || context_.meaning().use == Meaning::Use::computes};
}

void Blanks::compare_touches(const Touches& real, bool has_faulted) {
    const bool is_joint = context_.batch().step().flow != Step::Flow::next;
    for (size_t index = 0; index < real.all.size(); ++index) {
        const Touch& touch = real.all[index];
        if (index == twin_touches_.all.size() || twin_touches_.all[index].memory != touch.memory) {
            return tell(Problem::blank_address, taint_in(touch.lane), context_.deed_of(touch));
        }
        const bool stores = !has_faulted && touch.access == Access::write && touch.role == Touch::Role::data;
        if (!stores || (!is_joint && !taints_[touch.lane]) ||
            std::memcmp(twin_bytes_[index], touch.memory, touch.bytes) == 0) {
            continue;
        }
        const Taint taint = taint_in(touch.lane);
        if (touch.space == Space::global && (taint.is_computed || context_.launch.shows_stores)) {
            tell(Problem::blank_result, taint, context_.deed_of(touch));
        } else {
            memory_.write(touch, twin_bytes_[index], taint);
        }
    }
}

/// Another batch may have changed what a lane loads, so its results count only if it took in a twin itself.
void Blanks::compare_results() {
    const Batch& batch = context_.batch();
    const bool is_per_lane = context_.meaning().accesses && batch.step().flow == Step::Flow::next;
    registers_.clear(outputs_, batch.active());
    for (size_t place = 0; place < outputs_.size(); ++place) {
        batch.for_each_lane([&](size_t lane) {
            const uint64_t twin = value_in(batch, outputs_[place], lane);
            if (twin != real_outputs_.value(place, lane) && (!is_per_lane || taints_[lane])) {
                Taint taint = taint_in(lane);
                taint.is_computed |= !differs_only_by_strays(twin, real_outputs_.value(place, lane));
                registers_.set(outputs_[place], lane, twin, taint);
            }
        });
    }
}

}  // namespace assay::model::hazards
