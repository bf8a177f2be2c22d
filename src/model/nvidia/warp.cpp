#include "model/nvidia/warp.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

namespace assay::model::nvidia {
namespace {

/// The mailboxes of one warp, and the lanes of it that have met.
struct Meeting {
    uint32_t lanes;
    const uint64_t* value;
    const uint32_t* first;
    const uint32_t* second;
    uint32_t* result;
    uint32_t* flag;
    uint32_t* undefined;  ///< A bit for each lane whose result is.

    template <typename Visit>
    void for_each(const Visit& visit) const {
        for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) {
            visit(static_cast<unsigned>(std::countr_zero(rest)));
        }
    }

    void give_all(uint32_t common_result, uint32_t common_flag = 0) const {
        if (lanes == whole_warp) {
            std::fill_n(result, warp_size, common_result);
            std::fill_n(flag, warp_size, common_flag);
            return;
        }
        for_each([&](unsigned lane) {
            result[lane] = common_result;
            flag[lane] = common_flag;
        });
    }

    [[nodiscard]] uint32_t lanes_with(uint64_t wanted) const {
        const uint32_t found = vectorised([&] {
            uint32_t alike = 0;
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                alike |= lane_bits[lane] & (value[lane] == wanted ? UINT32_MAX : 0);
            }
            return alike;
        });
        return found & lanes;
    }
};

/// Several sets of members may meet in one warp at once.
template <typename Exchanger>
WarpResult meet(StepBuilder& builder, Word members, std::optional<Wide> value, Exchanger exchange) {
    const Mailboxes& mail = builder.slots().mailboxes();
    builder.write_slot(mail.members, members);
    if (value) {
        builder.write_slot(mail.value, *value);
    }
    builder.meet(Step::Flow::meet_members, [mail, exchange](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            uint32_t undefined = 0;
            while (lanes != 0) {
                const uint32_t met = lanes & batch[mail.members][first + std::countr_zero(lanes)];
                exchange(Meeting{met, batch[mail.value] + first, batch[mail.first] + first, batch[mail.second] + first,
                                 batch[mail.result] + first, batch[mail.flag] + first, &undefined});
                lanes &= ~met;
            }
            for (; undefined != 0 && batch.watcher() != nullptr; undefined &= undefined - 1) {
                batch.watcher()->on_undefined(mail.result, first + std::countr_zero(undefined));
            }
        });
    });
    return {builder.read_slot(mail.result), builder.read_slot(mail.flag)};
}

struct ShuffleSource {
    uint32_t lane;
    uint32_t is_valid;
};

ShuffleSource shuffle_source(Shuffle mode, unsigned own, uint32_t lane_or_step, uint32_t bounds) {
    const int lane = static_cast<int>(own);
    const int step = static_cast<int>(bit_field(lane_or_step, 0, 5));
    const int clamp = static_cast<int>(bit_field(bounds, 0, 5));
    const int segment = static_cast<int>(bit_field(bounds, 8, 5));
    const int limit = (lane & segment) | (clamp & ~segment);
    int source = (lane & segment) | (step & ~segment);
    if (mode != Shuffle::by_index) {
        source = mode == Shuffle::up ? lane - step : (mode == Shuffle::down ? lane + step : lane ^ step);
    }
    const bool is_valid = mode == Shuffle::up ? source >= limit : source <= limit;
    return {static_cast<uint32_t>(is_valid ? source : lane), is_valid ? 1U : 0U};
}

void shuffle_lane(Shuffle mode, const Meeting& meeting, unsigned own) {
    const auto [source, is_valid] = shuffle_source(mode, own, meeting.first[own], meeting.second[own]);
    const bool takes_part = bit_field(meeting.lanes, source, 1) != 0;
    meeting.result[own] = takes_part ? meeting.value[source] : 0;
    *meeting.undefined |= (takes_part ? 0U : 1U) << own;
    meeting.flag[own] = is_valid;
}

}  // namespace

WordTerm active_lanes(StepBuilder& builder) {
    const WordTerm result = builder.temporary();
    builder.add([result](Batch& batch) {
        batch.for_each_warp(
            [&](size_t first, uint32_t lanes) { std::fill_n(batch[result] + first, warp_size, lanes); });
    });
    return result;
}

void synchronise_warp(StepBuilder& builder, Word members) {
    builder.write_slot(builder.slots().mailboxes().members, members);
    builder.meet(Step::Flow::meet_members);
}

WarpResult shuffle(StepBuilder& builder, Word members, Shuffle mode, Wide value, Word lane_or_step, Word bounds) {
    builder.write_slot(builder.slots().mailboxes().first, lane_or_step);
    builder.write_slot(builder.slots().mailboxes().second, bounds);
    return meet(builder, members, value, [mode](const Meeting& meeting) {
        meeting.for_each([&](unsigned lane) { shuffle_lane(mode, meeting, lane); });
    });
}

bool WholeShuffle::operator()(Batch& batch) const {
    if (batch.threads_per_group() % warp_size != 0) {
        return false;
    }
    const bool are_warps_alike = batch.is_uniform(lane_or_step.slot()) && batch.is_uniform(bounds.slot());
    for (const Word source : {value, lane_or_step, bounds}) {
        batch.spell_out(source.slot());
    }
    for (const std::optional<Word> target : {result, flag}) {
        if (target) {
            batch.will_write(target->slot(), false);
        }
    }
    std::array<ShuffleSource, warp_size> sources{};
    for (size_t first = 0; first < batch.lanes(); first += warp_size) {
        for (unsigned lane = 0; (first == 0 || !are_warps_alike) && lane < warp_size; ++lane) {
            sources[lane] = shuffle_source(mode, lane, batch[lane_or_step][first + lane], batch[bounds][first + lane]);
        }
        if (result) {
            const auto values = load<std::array<uint32_t, warp_size>>(batch[value] + first);
            std::ranges::transform(sources, batch[*result] + first,
                                   [&](ShuffleSource source) { return values[source.lane]; });
        }
        if (flag) {
            std::ranges::transform(sources, batch[*flag] + first, &ShuffleSource::is_valid);
        }
    }
    return true;
}

WarpResult vote(StepBuilder& builder, Word members, Vote mode, Wide predicate) {
    return meet(builder, members, predicate, [mode](const Meeting& meeting) {
        const uint32_t ballot = meeting.lanes_with(1);
        const bool all = ballot == meeting.lanes;
        const bool holds = mode == Vote::all ? all : (mode == Vote::any ? ballot != 0 : all || ballot == 0);
        meeting.give_all(mode == Vote::ballot ? ballot : uint32_t{holds});
    });
}

WarpResult match(StepBuilder& builder, Word members, bool wants_all, Wide value) {
    return meet(builder, members, value, [wants_all](const Meeting& meeting) {
        meeting.for_each([&](unsigned lane) {
            const uint32_t alike = meeting.lanes_with(meeting.value[lane]);
            meeting.flag[lane] = alike == meeting.lanes ? 1 : 0;
            meeting.result[lane] = wants_all && alike != meeting.lanes ? 0 : alike;
        });
    });
}

WarpResult reduce(StepBuilder& builder, Word members, op::Update update, op::IntegerFormat format, Wide value) {
    return meet(builder, members, value, [=](const Meeting& meeting) {
        std::optional<uint32_t> total;
        meeting.for_each([&](unsigned lane) {
            const auto own = static_cast<uint32_t>(meeting.value[lane]);
            total = total ? op::updated_integer(update, format, *total, own, 0) : own;
        });
        meeting.give_all(total.value_or(0));
    });
}

WarpResult elect(StepBuilder& builder, Word members) {
    return meet(builder, members, std::nullopt, [](const Meeting& meeting) {
        meeting.give_all(std::countr_zero(meeting.lanes));
        meeting.flag[std::countr_zero(meeting.lanes)] = 1;
    });
}

BarrierVotes arrive_at_barrier(StepBuilder& builder, bool waits, Word number, Word threads, Wide vote) {
    const Mailboxes& mail = builder.slots().mailboxes();
    builder.write_slot(mail.members, builder.constant(waits ? 1 : 0));
    builder.write_slot(mail.first, number);
    builder.write_slot(mail.second, threads);
    builder.write_slot(mail.value, vote);
    builder.meet(Step::Flow::barrier);
    return {builder.read_slot(mail.result), builder.read_slot(mail.flag)};
}

}  // namespace assay::model::nvidia
