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
    for (size_t warp = 0; warp < here.size(); ++warp) {
        for (uint32_t rest = twin[warp] ^ taken[warp]; rest != 0; rest &= rest - 1) {
            const size_t lane = warp * warp_size + std::countr_zero(rest);
            const std::optional<Taint> taint = registers_.taint_of(meaning.inputs, lane);
            if (taint && step.flow == Step::Flow::next && !meaning.orders) {
                doubtful_lanes_.emplace_back(lane, *taint);
            } else if (taint) {
                tell(Problem::blank_branch, *taint, context_.deed_of(warp, rest));
                break;
            }
        }
    }
    if (std::ranges::count(taken, 0U) == std::ssize(taken)) {
        follow_guarded_results();
    }
}

/// A guard on arithmetic is only a choice between two values.
void Blanks::follow_guarded_results() {
    Batch& batch = context_.batch();
    for (const Slot slot : context_.meaning().outputs) {
        batch.spell_out(slot);
        for (const auto& [lane, taint] : doubtful_lanes_) {
            registers_.set(slot, lane, value_in(batch, slot, lane) ^ 1, {taint.origin, true});
        }
    }
    doubtful_lanes_.clear();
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

void Blanks::after(std::span<const Action> actions, const Touches& touches, bool sees_blanks) {
    const Meaning& meaning = context_.meaning();
    const auto is_plain = [](const Touch& touch) {
        return touch.access != Access::update || touch.role != Touch::Role::data;
    };
    const bool is_involved = (is_fed_ || sees_blanks) && !meaning.is_guess;
    const bool can_rehearse = meaning.use == Meaning::Use::moves || meaning.use == Meaning::Use::computes;
    if (is_involved && actions.empty()) {
        return;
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
    if (!doubtful_lanes_.empty()) {
        follow_guarded_results();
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

    scratch_.release();
    twin_bytes_.clear();
    clear(twin_touches_);
    batch.memory().list_touches(&twin_touches_);
    batch.memory().set_diverting(true);
    bool has_faulted = false;
    try {
        std::ranges::for_each(actions, [&](const Action& action) { action(batch); });
    } catch (const Error&) {
        has_faulted = true;
    }
    batch.memory().set_diverting(false);
    batch.memory().list_touches(nullptr);
    return !has_faulted;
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
