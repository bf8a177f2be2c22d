#include <algorithm>
#include <bit>
#include <functional>
#include <optional>

#include "model/nvidia/warp.hpp"
#include "model/sass/families/families.hpp"

namespace assay::model::sm90 {
namespace {

/// The threads that do the instruction together.
WordTerm members_of(Builder& builder) {
    const bool has_team = builder.registers.team_use != RegisterFile::TeamUse::none;
    return has_team ? builder.raw(hidden(Hidden::team)) : nvidia::active_lanes(builder);
}

/// Gives the results in uniform registers also to the threads that a guard left out, as each has its own copy.
void spread_uniform_results(Builder& builder) {
    builder.finish();
    for (const size_t number : {0, 1}) {
        const Operand& result = builder.operand(number);
        const bool is_uniform =
            result.kind == Operand::Kind::uniform || result.kind == Operand::Kind::uniform_predicate;
        if (builder.step().guard && is_uniform && !result.is_fixed()) {
            builder.add([copies = builder.destination(result).value()](Batch& batch) {
                batch.for_each_warp([&](size_t first, uint32_t lanes) {
                    const uint32_t value = batch[copies][first + std::countr_zero(lanes)];
                    std::fill_n(batch[copies] + first, warp_size, value);
                });
            });
        }
    }
}

uint32_t outcome_of(nvidia::Vote mode, uint32_t votes, uint32_t members) {
    const bool are_all_alike = votes == members || (mode == nvidia::Vote::uniform && votes == 0);
    return (mode == nvidia::Vote::any ? votes != 0 : are_all_alike) ? 1 : 0;
}

void add_vote_shortcut(Builder& builder, nvidia::Vote mode) {
    if (builder.registers.team_use != RegisterFile::TeamUse::none) {
        return;
    }
    builder.step().shortcut = [mode, predicate = Word(builder.raw(2)), is_inverted = builder.operand(2).is_inverted,
                               ballot = builder.destination(builder.operand(0)),
                               outcome = builder.destination(builder.operand(1))](Batch& batch) {
        if (batch.threads_per_group() % warp_size != 0) {
            return false;
        }
        LaneMask votes(batch.lanes() / warp_size, whole_warp);
        keep_lanes_where(batch, predicate, is_inverted, votes);
        const auto write = [&](std::optional<Word> result, const auto& value_for) {
            if (!result) {
                return;
            }
            batch.will_write(result->slot(), false);
            for (size_t warp = 0; warp < votes.size(); ++warp) {
                std::fill_n(batch[*result] + warp * warp_size, warp_size, value_for(votes[warp]));
            }
        };
        write(ballot, std::identity());
        write(outcome, [mode](uint32_t of_warp) { return outcome_of(mode, of_warp, whole_warp); });
        return true;
    };
}

void define_vote(Builder& builder) {
    const auto mode =
        builder.choose<nvidia::Vote>({{"ALL", nvidia::Vote::all}, {"ANY", nvidia::Vote::any}}, nvidia::Vote::uniform);
    const WideTerm holds = op::resize<uint64_t>(builder.read(2));
    add_vote_shortcut(builder, mode);
    if (builder.operand(0).is_fixed()) {
        builder.write(1, nvidia::vote(builder, members_of(builder), mode, holds).value);
        return spread_uniform_results(builder);
    }
    const WordTerm ballot = nvidia::vote(builder, members_of(builder), nvidia::Vote::ballot, holds).value;
    const auto outcome = [mode](uint32_t votes, uint32_t members) { return outcome_of(mode, votes, members); };
    builder.write(0, ballot);
    builder.write(1, each(outcome, ballot, builder.read_slot(builder.slots().mailboxes().members)));
    spread_uniform_results(builder);
}

void define_shuffle(Builder& builder) {
    using nvidia::Shuffle;
    const auto mode = builder.choose<Shuffle>(
        {{"UP", Shuffle::up}, {"DOWN", Shuffle::down}, {"BFLY", Shuffle::butterfly}}, Shuffle::by_index);
    const nvidia::WarpResult result = nvidia::shuffle(
        builder, members_of(builder), mode, op::resize<uint64_t>(builder.raw(2)), builder.raw(3), builder.raw(4));
    builder.write(0, result.flag);
    builder.write(1, result.value);
    if (builder.registers.team_use == RegisterFile::TeamUse::none) {
        builder.step().shortcut = nvidia::WholeShuffle{mode,
                                                       builder.raw(2),
                                                       builder.raw(3),
                                                       builder.raw(4),
                                                       builder.destination(builder.operand(1)),
                                                       builder.destination(builder.operand(0))};
    }
}

void define_match(Builder& builder) {
    const Operand& source = builder.operand(builder.last());
    const WideTerm value = builder.has("U64") ? builder.raw_pair(source) : op::resize<uint64_t>(builder.raw(source));
    const nvidia::WarpResult result = nvidia::match(builder, members_of(builder), builder.has("ALL"), value);
    builder.write(builder.last() - 1, result.value);
    if (builder.has("ALL")) {
        builder.write(0, result.flag);
    }
}

void define_reduction(Builder& builder) {
    using op::Update;
    const auto update = builder.choose<Update>({{"OR", Update::set_bits},
                                                {"XOR", Update::flip_bits},
                                                {"SUM", Update::add},
                                                {"MIN", Update::least},
                                                {"MAX", Update::greatest}},
                                               Update::keep_common_bits);
    builder.write(0, nvidia::reduce(builder, members_of(builder), update, {32, builder.has("S32")},
                                    op::resize<uint64_t>(builder.raw(1)))
                         .value);
    spread_uniform_results(builder);
}

void define_election(Builder& builder) {
    if (!builder.operand(2).is_fixed() || builder.operand(2).is_inverted) {
        lacks("an election among some of the threads");
    }
    const nvidia::WarpResult result = nvidia::elect(builder, members_of(builder));
    builder.write(0, result.flag);
    builder.write(1, result.value);
    spread_uniform_results(builder);
}

/// The whole warp gets the value of its lowest thread that passes the guard. The predicate is set where a thread that
/// passes has another value.
void define_to_uniform(Builder& builder) {
    builder.step().guard = nullptr;
    const WordTerm passes = builder.read(builder.instruction.guard);
    const WordTerm source = builder.raw(2);
    const WordTerm before = builder.raw(1);
    const WordTerm taken = builder.temporary();
    builder.add([=](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            while (lanes != 0 && batch[passes][first + std::countr_zero(lanes)] == 0) {
                lanes &= lanes - 1;
            }
            if (lanes == 0) {
                std::copy_n(batch[before] + first, warp_size, batch[taken] + first);
            } else {
                std::fill_n(batch[taken] + first, warp_size, batch[source][first + std::countr_zero(lanes)]);
            }
        });
    });
    builder.write(1, taken);
    if (!builder.operand(0).is_fixed()) {
        const auto differs = [keeps = builder.has("OR")](uint32_t takes_part, uint32_t old, uint32_t own,
                                                         uint32_t common) {
            return takes_part == 0 ? old != 0 : own != common || (keeps && old != 0);
        };
        builder.write(0, each(differs, passes, builder.raw(0), source, taken));
    }
}

}  // namespace

Definitions warp_instructions() {
    static constexpr Definition all[] = {
        {"VOTE", define_vote},       {"VOTEU", define_vote},     {"SHFL", define_shuffle},   {"MATCH", define_match},
        {"REDUX", define_reduction}, {"ELECT", define_election}, {"R2UR", define_to_uniform}};
    return all;
}

}  // namespace assay::model::sm90
