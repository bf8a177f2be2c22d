#include "model/sass/kernel_code.hpp"

#include <optional>
#include <string_view>

#include <algorithm>
#include "lang/sass/word_text.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/sass/families/families.hpp"
#include "model/sass/form_log.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"

namespace assay::model::sm90 {
namespace {

constexpr External externals[] = {driver::Function::assertion_failure, driver::Function::print,
                                  driver::Function::allocate, driver::Function::release, std::nullopt};

using DefineStep = void (*)(Builder& builder);

std::map<std::string_view, DefineStep> all_definitions() {
    std::map<std::string_view, DefineStep> all;
    for (const Definitions family :
         {move_instructions(), integer_instructions(), bit_instructions(), float_instructions(), half_instructions(),
          conversion_instructions(), warp_instructions(), memory_instructions(), atomic_instructions(),
          bulk_copy_instructions(), barrier_instructions(), control_instructions(), convergence_instructions(),
          matrix_instructions()}) {
        for (const Definition& definition : family) {
            all[definition.operation] = definition.define;
        }
    }
    return all;
}

void define_instruction(Builder& builder) {
    static const auto& all = *new auto(all_definitions());  // Streams may outlive statics.
    const auto found = all.find(builder.instruction.operation);
    if (found == all.end()) {
        lacks("this instruction");
    }
    found->second(builder);
}

/// What `define` throws, other than bad input, is thrown when a thread reaches the step.
template <typename Define>
Step make_step(RegisterFile& registers, const sass::Instruction& instruction, size_t index, const Define& define) {
    const int line = index < registers.code.words.size() ? static_cast<int>(index) + 1 : 0;
    const auto build = [&](const auto& body) {
        Step step{.line = line, .instruction = instruction.layout == nullptr ? "" : instruction.name()};
        Builder builder(registers, registers.slots, step, instruction, index);
        builder.require(instruction.guard);
        body(builder);
        builder.finish();
        return step;
    };
    try {
        return build(define);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::bad_input) {
            throw Error(error.kind(), error.what(), line);
        }
        return build([&](Builder& builder) { builder.add([error](Batch&) { throw Error(error); }); });
    }
}

std::vector<sass::Instruction> decode_all(const std::vector<sass::Word>& words) {
    std::vector<sass::Instruction> instructions;
    instructions.reserve(words.size());
    for (const sass::Word word : words) {
        std::optional<sass::Instruction> instruction = sass::decode(word);
        if (!instruction) {
            throw Error(ErrorKind::unsupported, "the model does not know this word; run it on a GPU",
                        static_cast<int>(instructions.size()) + 1);
        }
        instructions.push_back(std::move(*instruction));
    }
    return instructions;
}

}  // namespace

const KernelCode::Part& KernelCode::part_with(size_t word) const {
    return *std::prev(std::ranges::upper_bound(parts, word, {}, &Part::first_word));
}

uint64_t KernelCode::address_of_word(size_t word) const {
    return part_with(word).address + (word - part_with(word).first_word) * sass::Word::bytes;
}

// The steps of the external functions follow the one past the code.
std::optional<size_t> step_at(uint64_t address, std::span<const KernelCode::Part> parts) {
    for (const KernelCode::Part& part : parts) {
        if (const uint64_t offset = address - part.address;
            offset % sass::Word::bytes == 0 && offset / sass::Word::bytes < part.words) {
            return part.first_word + offset / sass::Word::bytes;
        }
    }
    const auto* const function = std::ranges::find(externals, address, address_of);
    return function == std::end(externals)
               ? std::nullopt
               : std::optional(parts.back().first_word + parts.back().words + 1 + (function - externals));
}

Program lower(KernelCode code) {
    const std::vector<sass::Instruction> instructions = decode_all(code.words);
    Program program{.memory = nvidia::memory_rules};
    RegisterFile registers(program, code);
    bool calls_outside = false;
    for (const sass::Instruction& instruction : instructions) {
        registers.used_barriers |= instruction.operation == "BSYNC" ? 1U << instruction.operands.back().number : 0;
        code.registers = instruction.operation == "SETMAXREG" ? sass::zero_register : code.registers;
        registers.has_warp_synchronisation |= instruction.operation == "WARPSYNC";
        registers.swaps_words |= instruction.has("CAS") && instruction.operation != "ATOMS";
        calls_outside |= instruction.operation == "CALL" && instruction.has("ABS");
    }

    for (const sass::Instruction& instruction : instructions) {
        LoadingLimit::check("the model");
        program.steps.push_back(make_step(registers, instruction, program.steps.size(), define_instruction));
        FormLog::watch(program.steps.back(), instruction);
    }
    const sass::Instruction unguarded{.guard = {.kind = Operand::Kind::predicate, .number = sass::true_predicate}};
    const auto add_step = [&](const auto& define) {
        program.steps.push_back(make_step(registers, unguarded, program.steps.size(), define));
    };
    add_step([](Builder&) { fail(Status::illegal_instruction, "it ran past its end"); });
    for (const External function : externals) {
        add_step([&](Builder& builder) { define_external(builder, calls_outside ? function : std::nullopt); });
    }
    program.steps.push_back({.flow = Step::Flow::exit});
    return program;
}

}  // namespace assay::model::sm90
