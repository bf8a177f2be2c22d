#include "model/sass/scoreboards.hpp"

#include <algorithm>
#include <set>

#include "lang/sass/encoding.hpp"
#include "lang/sass/form.hpp"

namespace assay::model::sm90 {
namespace {

using sass::Schedule;

/// A unit works in order, so a result without a scoreboard is there once that of a later one of its kind is.
uint8_t scoreboard_for(size_t index, std::span<const sass::Word> words,
                       std::span<const sass::Instruction> instructions) {
    for (size_t later = index; later < words.size(); ++later) {
        const unsigned scoreboard = sass::schedule_of(words[later]).until_written;
        if (scoreboard != Schedule::none &&
            instructions[later].operation.substr(0, 3) == instructions[index].operation.substr(0, 3)) {
            return scoreboard;
        }
    }
    return Schedule::none;
}

/// No result of the ordinary datapath is there sooner.
constexpr unsigned least_latency = 4;

std::optional<uint32_t> unfinished_source(size_t index, std::span<const hazards::Meaning> meanings,
                                          std::span<const sass::Word> words,
                                          std::span<const sass::Instruction> instructions, const Program& program,
                                          const std::set<size_t>& targets) {
    unsigned cycles = 0;
    for (size_t earlier = index;
         earlier > 0 && !targets.contains(earlier) && sass::schedule_of(words[earlier]).awaited == 0;) {
        --earlier;
        cycles += std::max(sass::schedule_of(words[earlier]).stall_cycles, 1U);
        if (cycles >= least_latency || program.steps[earlier].flow != Step::Flow::next) {
            break;
        }
        const sass::Instruction& source = instructions[earlier];
        const bool is_ordinary = !source.operands.empty() && source.operands.front().kind == sass::Operand::Kind::reg &&
                                 !writes_late(source) && !program.steps[earlier].guard && !source.has("WIDE");
        const std::vector<uint32_t>& results = meanings[earlier].writes;
        if (is_ordinary && std::ranges::find_first_of(results, meanings[index].reads) != results.end()) {
            return earlier;
        }
    }
    return std::nullopt;
}

}  // namespace

void add_late_results(std::span<hazards::Meaning> meanings, std::span<const sass::Word> words,
                      std::span<const sass::Instruction> instructions, const Program& program) {
    std::set<size_t> targets;
    for (const Step& step : program.steps) {
        targets.insert(step.target);
    }
    for (size_t index = 0; index < words.size(); ++index) {
        hazards::Meaning& meaning = meanings[index];
        meaning.too_soon_after = unfinished_source(index, meanings, words, instructions, program, targets);
        if (writes_late(instructions[index]) && meaning.tickets.empty()) {
            hazards::Ticket ticket{.counter = scoreboard_for(index, words, instructions),
                                   .counts = sass::schedule_of(words[index]).until_written != Schedule::none};
            // The rest are mailboxes.
            std::ranges::copy_if(meaning.writes, std::back_inserter(ticket.results), [&](uint32_t number) {
                return std::ranges::count(program.registers, number, &Slot::index) != 0;
            });
            meaning.tickets = {ticket};
        }
    }
}

void add_scoreboard_waits(std::span<hazards::Meaning> meanings, std::span<const sass::Word> words,
                          std::span<const sass::Instruction> instructions) {
    // Of DEPBAR.
    constexpr sass::Field listed{32, Schedule::scoreboards};
    constexpr sass::Field most_pending{38, 6};
    constexpr sass::Field counted{44, 3};

    uint32_t used = 0;
    for (const hazards::Meaning& meaning : meanings) {
        for (const hazards::Ticket& ticket : meaning.tickets) {
            used |= 1U << ticket.counter;
        }
    }
    for (size_t index = 0; index < words.size(); ++index) {
        const sass::Word word = words[index];
        const bool is_wait = instructions[index].operation == "DEPBAR";
        for (uint32_t rest = used & (sass::schedule_of(word).awaited | (is_wait ? word.get(listed) : 0)); rest != 0;
             rest &= rest - 1) {
            meanings[index].waits.push_back({static_cast<uint8_t>(std::countr_zero(rest)), 0});
        }
        if (is_wait && instructions[index].has("LE")) {
            meanings[index].waits.push_back(
                {static_cast<uint8_t>(word.get(counted)), static_cast<uint32_t>(word.get(most_pending))});
        }
    }
}

}  // namespace assay::model::sm90
