#include "model/sass/meanings.hpp"

#include <algorithm>
#include <set>

#include "lang/sass/encoding.hpp"

namespace assay::model::sm90 {
namespace {

using hazards::Agent;
using hazards::Meaning;
using hazards::Scope;
using sass::Instruction;

constexpr uint8_t product_counter = sass::Schedule::scoreboards;

bool is_among(const Instruction& instruction, std::initializer_list<std::string_view> operations) {
    return std::ranges::count(operations, instruction.operation) != 0;
}

/// An acquire of the group's scope leaves no trace in the code.
void explain_access(const Instruction& instruction, Meaning& meaning) {
    const bool is_atomic = is_among(instruction, {"ATOM", "ATOMG", "ATOMS", "REDG"});
    meaning.accesses = true;
    meaning.use = Meaning::Use::moves;
    if (instruction.has("SM")) {
        meaning.strength = Scope::group;
        meaning.acquires = true;
    } else if (is_atomic || instruction.has("STRONG") || instruction.has("MMIO")) {
        meaning.strength = Scope::device;
    }
    meaning.is_in_shared = instruction.operation == "ATOMS";
    meaning.compares = instruction.has("CAS") || instruction.has("CAST");
    meaning.replaces = meaning.compares || instruction.has("EXCH");
}

/// A's registers are the last that it reads but for the sums.
void explain_product(const Instruction& instruction, const Step& step, Meaning& meaning) {
    constexpr size_t registers_of_a = 4;
    hazards::Ticket ticket{.counter = product_counter,
                           .counts = instruction.operands.back().has("gsb0"),
                           .agents = {Agent::product},
                           .results = meaning.writes};
    const bool has_a = instruction.operands[1].kind == sass::Operand::Kind::reg;
    if (has_a && !instruction.operands[1].is_fixed() && step.reads.size() >= meaning.writes.size() + registers_of_a) {
        const auto end = meaning.reads.end() - std::ssize(meaning.writes);
        ticket.sources.assign(end - registers_of_a, end);
    }
    meaning.tickets = {ticket};
    meaning.accesses = true;
    meaning.agent = Agent::product;
    meaning.use = Meaning::Use::computes;
}

void explain_copy(const Instruction& instruction, Meaning& meaning) {
    const bool stores = is_among(instruction, {"TMASTG", "TMAREDG"}) ||
                        (is_among(instruction, {"BLKCP", "BLKRED"}) && instruction.modifiers.front() == "G");
    meaning.accesses = true;
    meaning.use = Meaning::Use::moves;
    meaning.agent = instruction.operation == "LDGSTS" ? Agent::copy : (stores ? Agent::store_reads : Agent::delivery);
    meaning.uses_mbarrier = meaning.releases = meaning.agent == Agent::delivery;
}

Meaning::Use use_of(const Instruction& instruction) {
    if (is_among(instruction, {"BSSY", "BSYNC", "BREAK", "YIELD", "NANOSLEEP", "BMOV", "WARPSYNC", "ENDCOLLECTIVE",
                               "BAR", "BRA", "BRX", "BRXU", "CALL", "RET", "EXIT", "BPT"})) {
        return Meaning::Use::opaque;
    }
    const bool is_plain_product =
        instruction.operation == "IMAD" && (instruction.has("MOV") || instruction.has("SHL") || instruction.has("U32"));
    const bool moves = is_plain_product || is_among(instruction, {"MOV", "SEL", "FSEL", "PRMT", "SHFL", "LOP3", "SHF",
                                                                  "R2UR", "SGXT", "MOVM"});
    return moves ? Meaning::Use::moves : Meaning::Use::computes;
}

/// The two kinds of wait for bulk stores are the same words.
void explain_ordering(sass::Word word, const Instruction& instruction, Meaning& meaning) {
    const std::string_view operation = instruction.operation;
    const sass::Schedule schedule = sass::schedule_of(word);
    if (operation == "MEMBAR") {
        meaning.release_fence = instruction.has("CTA") ? Scope::group : Scope::device;
        meaning.acquire_fence = Scope::group;
    } else if (operation == "CCTL" && instruction.has("IVALL")) {
        meaning.acquire_fence = Scope::device;
    } else if (operation == "FENCE") {
        // The one for all memory is a MEMBAR and the one for shared memory.
        meaning.proxies = {Agent::global_proxy, Agent::shared_proxy};
        meaning.proxies.resize(instruction.has("G") ? 1 : 2);
    } else if (operation == "TMACCTL" && instruction.has("IV")) {
        meaning.proxies = {Agent::map_proxy};
        meaning.map_address = {meaning.inputs.end() - 2, meaning.inputs.end()};  // After any guard.
    } else if (operation == "LDGDEPBAR") {
        meaning.tickets = {{.counter = static_cast<uint8_t>(schedule.until_written), .agents = {Agent::copy}}};
    } else if (operation == "TMACMDFLUSH") {
        meaning.tickets = {{.counter = static_cast<uint8_t>(schedule.until_read),
                            .agents = {Agent::store_reads, Agent::store_writes}}};
    } else if (operation == "WARPGROUP" && instruction.has("DEPBAR")) {
        meaning.waits = {{product_counter, static_cast<uint32_t>(instruction.operands.back().value)}};
    } else if (operation == "CGABAR_ARV" || operation == "CGABAR_WAIT") {
        meaning.meeting =
            operation == "CGABAR_ARV" ? Meaning::Meeting::cluster_arrival : Meaning::Meeting::cluster_wait;
        meaning.releases = meaning.acquires = true;
    } else {
        meaning.meeting =
            is_among(instruction, {"WARPSYNC", "ENDCOLLECTIVE"}) ? Meaning::Meeting::lanes : Meaning::Meeting::none;
        meaning.use = use_of(instruction);
        meaning.is_call = operation == "CALL";
        meaning.only_converges = is_among(instruction, {"BSSY", "BSYNC", "BREAK", "YIELD"});
    }
}

Meaning meaning_of(sass::Word word, const Instruction& instruction, const Step& step) {
    Meaning meaning{.inputs = step.reads, .outputs = step.writes};
    std::ranges::transform(step.reads, std::back_inserter(meaning.reads), &Slot::index);
    std::ranges::transform(step.writes, std::back_inserter(meaning.writes), &Slot::index);
    if (is_among(instruction, {"LD", "LDG", "LDS", "LDL", "LDSM", "ST", "STG", "STS", "STL", "STSM", "ATOM", "ATOMG",
                               "ATOMS", "REDG"})) {
        explain_access(instruction, meaning);
    } else if (instruction.operation.ends_with("GMMA")) {
        explain_product(instruction, step, meaning);
    } else if (is_among(instruction, {"LDGSTS", "BLKCP", "BLKRED", "TMALDG", "TMASTG", "TMAREDG", "STAS", "REDAS"})) {
        explain_copy(instruction, meaning);
    } else if (is_among(instruction, {"SYNCS", "ARRIVES"})) {
        meaning.accesses = meaning.uses_mbarrier = meaning.releases = meaning.acquires = true;
        meaning.follows_copies = instruction.operation == "ARRIVES";
    } else {
        explain_ordering(word, instruction, meaning);
    }
    return meaning;
}

bool has_same_address(const Instruction& a, const Instruction& b) {
    const auto parts = [](const sass::Operand& address) {
        return std::tuple(address.number, address.uniform, address.value);
    };
    return a.operation == b.operation && parts(a.operands[1]) == parts(b.operands[1]);
}

/// Of a loop from `first` to `last`: whether that load has one address in all rounds, and decides on a branch.
bool is_polled_in(std::span<const Meaning> meanings, const Program& program, size_t load, size_t first, size_t last) {
    // Compilers work an address out afresh in each round too. That counts if it comes from outside the loop alone.
    std::set<uint32_t> varying;
    for (size_t step = first; step <= last; ++step) {
        std::ranges::transform(meanings[step].outputs, std::inserter(varying, varying.end()), &Slot::index);
    }
    const auto varies = [&](const Meaning& meaning) {
        return std::ranges::any_of(meaning.inputs, [&](Slot slot) { return varying.contains(slot.index); });
    };
    for (size_t step = first; step < load; ++step) {
        const bool is_steady = !meanings[step].accesses && !varies(meanings[step]);
        for (const Slot slot : meanings[step].outputs) {
            is_steady ? void(varying.erase(slot.index)) : void(varying.insert(slot.index));
        }
    }
    for (size_t step = load + 1; step <= last && !varies(meanings[load]); ++step) {
        if (program.steps[step].flow == Step::Flow::branch && hazards::flows_into(meanings, load, step)) {
            return true;
        }
    }
    return false;
}

/// A volatile load from shared memory is the same word as a plain one. But the compiler would have taken a plain one
/// out of a loop that has no barrier. It often does the first round before the loop.
void mark_polls(std::span<Meaning> meanings, std::span<const Instruction> instructions, const Program& program) {
    constexpr size_t longest_loop = 64;
    constexpr size_t longest_first_round = 24;
    for (size_t last = 0; last < instructions.size(); ++last) {
        const size_t first = program.steps[last].target;
        if (program.steps[last].flow != Step::Flow::branch || first > last || last - first > longest_loop ||
            std::ranges::any_of(instructions.subspan(first, last - first), [](const Instruction& instruction) {
                return is_among(instruction, {"BAR", "SYNCS", "CGABAR_WAIT"});
            })) {
            continue;
        }
        for (size_t load = first; load < last; ++load) {
            if (instructions[load].operation != "LDS" || meanings[load].is_guess ||
                !is_polled_in(meanings, program, load, first, last)) {
                continue;
            }
            for (size_t step = first - std::min(first, longest_first_round); step < last; ++step) {
                meanings[step].is_poll |= has_same_address(instructions[step], instructions[load]);
            }
        }
    }
}

/// Kernels look at a word of shared memory to see if an atomic is worth it, and that load is then volatile or relaxed.
void mark_looks_before_atomics(std::span<Meaning> meanings, std::span<const Instruction> instructions,
                               const Program& program) {
    constexpr size_t farthest = 32;
    for (size_t load = 0; load < instructions.size(); ++load) {
        const size_t end = instructions[load].operation == "LDS" ? std::min(instructions.size(), load + farthest) : 0;
        bool decides = false;
        for (size_t step = load + 1; step < end && instructions[step].operation != "BAR"; ++step) {
            decides |= program.steps[step].guard && !meanings[step].accesses &&
                       program.steps[step].flow != Step::Flow::next && hazards::flows_into(meanings, load, step);
            if (instructions[step].operation == "ATOMS") {
                meanings[load].is_guess |=
                    decides || (program.steps[step].guard && hazards::flows_into(meanings, load, step));
                break;
            }
        }
    }
}

}  // namespace

std::vector<Meaning> meanings_of(std::span<const sass::Word> words, std::span<const Instruction> instructions,
                                 const Program& program) {
    std::vector<Meaning> meanings(program.steps.size());
    for (size_t index = 0; index < words.size(); ++index) {
        meanings[index] = meaning_of(words[index], instructions[index], program.steps[index]);
    }
    // The driver's functions follow.
    for (size_t index = words.size(); index < meanings.size(); ++index) {
        meanings[index] = {.accesses = true, .use = Meaning::Use::shows, .outputs = program.steps[index].writes};
    }
    hazards::mark_guesses(meanings, program);
    mark_looks_before_atomics(meanings, instructions, program);
    mark_polls(meanings, instructions, program);
    return meanings;
}

}  // namespace assay::model::sm90
