#include "model/nvidia/warp.hpp"

#include <algorithm>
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
        for_each([&](unsigned lane) {
            result[lane] = common_result;
            flag[lane] = common_flag;
        });
    }

    [[nodiscard]] uint32_t lanes_with(uint64_t wanted) const {
        uint32_t found = 0;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            found |= (value[lane] == wanted ? 1U : 0U) << lane;
        }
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

void shuffle_lane(Shuffle mode, const Meeting& meeting, unsigned own) {
    const int lane = static_cast<int>(own);
    const int step = static_cast<int>(bit_field(meeting.first[own], 0, 5));
    const int clamp = static_cast<int>(bit_field(meeting.second[own], 0, 5));
    const int segment = static_cast<int>(bit_field(meeting.second[own], 8, 5));
    const int limit = (lane & segment) | (clamp & ~segment);
    int source = (lane & segment) | (step & ~segment);
    if (mode != Shuffle::by_index) {
        source = mode == Shuffle::up ? lane - step : (mode == Shuffle::down ? lane + step : lane ^ step);
    }
    const bool is_valid = mode == Shuffle::up ? source >= limit : source <= limit;
    source = is_valid ? source : lane;
    const bool takes_part = bit_field(meeting.lanes, source, 1) != 0;
    meeting.result[own] = takes_part ? meeting.value[source] : 0;
    *meeting.undefined |= (takes_part ? 0U : 1U) << own;
    meeting.flag[own] = is_valid ? 1 : 0;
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
