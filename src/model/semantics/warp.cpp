#include <algorithm>
#include <utility>

#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

/// The mailboxes of one warp, and the lanes of it that have met.
struct Meeting {
    uint32_t lanes;
    const uint64_t* value;
    const uint32_t* first;
    const uint32_t* second;
    uint32_t* result;
    uint32_t* flag;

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

using Exchange = std::function<void(const Meeting&)>;

/// Reading a lane that takes no part is undefined; the model gives 0.
Exchange shuffle(std::string_view mode) {
    return [mode = mode.front()](const Meeting& meeting) {
        meeting.for_each([&](unsigned own) {
            const int lane = static_cast<int>(own);
            const int step = static_cast<int>(bit_field(meeting.first[own], 0, 5));
            const int clamp = static_cast<int>(bit_field(meeting.second[own], 0, 5));
            const int segment = static_cast<int>(bit_field(meeting.second[own], 8, 5));
            const int limit = (lane & segment) | (clamp & ~segment);
            int source = (lane & segment) | (step & ~segment);
            if (mode != 'i') {
                source = mode == 'u' ? lane - step : (mode == 'd' ? lane + step : lane ^ step);
            }
            const bool is_valid = mode == 'u' ? source >= limit : source <= limit;
            source = is_valid ? source : lane;
            meeting.result[own] = bit_field(meeting.lanes, source, 1) != 0 ? meeting.value[source] : 0;
            meeting.flag[own] = is_valid ? 1 : 0;
        });
    };
}

Exchange vote(std::string_view mode) {
    return [mode](const Meeting& meeting) {
        const uint32_t ballot = meeting.lanes_with(1);
        const bool all = ballot == meeting.lanes;
        const bool holds = mode == "all" ? all : (mode == "any" ? ballot != 0 : all || ballot == 0);
        meeting.give_all(mode == "ballot" ? ballot : uint32_t{holds});
    };
}

Exchange match(bool wants_all) {
    return [wants_all](const Meeting& meeting) {
        meeting.for_each([&](unsigned lane) {
            const uint32_t alike = meeting.lanes_with(meeting.value[lane]);
            meeting.flag[lane] = alike == meeting.lanes ? 1 : 0;
            meeting.result[lane] = wants_all && alike != meeting.lanes ? 0 : alike;
        });
    };
}

Exchange reduce(const ptx::Form& form) {
    const uint32_t sign = form.type() == ValueType::s32 ? 1U << 31 : 0;
    const std::pair<std::string_view, std::function<uint32_t(uint32_t, uint32_t)>> operations[] = {
        {"add", std::plus()},
        {"and", std::bit_and()},
        {"or", std::bit_or()},
        {"xor", std::bit_xor()},
        {"min", [sign](uint32_t a, uint32_t b) { return std::min(a ^ sign, b ^ sign) ^ sign; }},
        {"max", [sign](uint32_t a, uint32_t b) { return std::max(a ^ sign, b ^ sign) ^ sign; }},
    };
    const auto* const chosen =
        std::ranges::find_if(operations, [&](const auto& entry) { return form.has(entry.first); });
    return [combine = chosen->second](const Meeting& meeting) {
        std::optional<uint32_t> total;
        meeting.for_each(
            [&](unsigned lane) { total = total ? combine(*total, meeting.value[lane]) : meeting.value[lane]; });
        meeting.give_all(total.value_or(0));
    };
}

void elect(const Meeting& meeting) {
    meeting.give_all(std::countr_zero(meeting.lanes));
    meeting.flag[std::countr_zero(meeting.lanes)] = 1;
}

Exchange exchange_of(const ptx::Form& form) {
    if (form.opcode == "shfl") {
        return shuffle(form.which({"up", "down", "bfly", "idx"}));
    }
    if (form.opcode == "vote") {
        return vote(form.which({"all", "any", "uni", "ballot"}));
    }
    if (form.opcode == "match") {
        return match(form.has("all"));
    }
    return form.opcode == "redux" ? reduce(form) : elect;
}

/// Several sets of members may meet in one warp at once.
Action for_each_meeting(const Mailboxes& mail, Exchange exchange) {
    return [mail, exchange = std::move(exchange)](Batch& batch) {
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            while (lanes != 0) {
                const uint32_t members = lanes & batch[mail.members][first + std::countr_zero(lanes)];
                exchange({members, batch[mail.value] + first, batch[mail.first] + first, batch[mail.second] + first,
                          batch[mail.result] + first, batch[mail.flag] + first});
                lanes &= ~members;
            }
        });
    };
}

}  // namespace

void define_warp(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.opcode == "activemask") {
        const Word result = recipe.temporary();
        recipe.add([result](Batch& batch) {
            batch.for_each_warp(
                [&](size_t first, uint32_t lanes) { std::fill_n(batch[result] + first, warp_size, lanes); });
        });
        return recipe.write(0, result);
    }
    const Mailboxes& mail = recipe.storage().mailboxes();
    recipe.write_slot(mail.members, recipe.read(recipe.operands() - 1));
    if (form.opcode == "bar") {
        return recipe.meet(Step::Flow::meet_members);
    }
    if (recipe.operands() > 2) {
        recipe.write_slot(mail.value, recipe.read<uint64_t>(1));
    }
    if (form.opcode == "shfl") {
        recipe.write_slot(mail.first, recipe.read(2));
        recipe.write_slot(mail.second, recipe.read(3));
    }
    recipe.meet(Step::Flow::meet_members, for_each_meeting(mail, exchange_of(form)));
    recipe.write(0, mail.result);
    recipe.write_paired_predicate(mail.flag);
}

}  // namespace assay::model
