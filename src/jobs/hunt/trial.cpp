#include "jobs/hunt/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/cache.hpp"

namespace assay::hunt {
namespace {

enum class Shown : uint8_t { results, every_value };

Snippet snippet_of(std::span<const Program* const> programs, Shown shown) {
    std::string text;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (size_t number = 0; number < programs.size(); ++number) {
        const Program& program = *programs[number];
        const std::string suffix = programs.size() == 1 ? "" : fmt::format("_{}", number);
        text += program.text(suffix) + ";\n";
        const std::vector<std::string> names = program.names(suffix);
        for (size_t index = 0; index < names.size(); ++index) {
            if (program.values[index].form == nullptr) {
                inputs.push_back(names[index]);
            } else if (shown == Shown::every_value || index + 1 == names.size()) {
                outputs.push_back(names[index]);
            }
        }
    }
    return Snippet(text, {inputs, outputs, "a random program"});
}

Probe uncached_probe(const std::shared_ptr<Device>& device, const Snippet& snippet, const ProbeOptions& options) {
    const CacheBypass bypass;
    return {device, snippet, options};
}

/// With the readers of a value reading another.
Case rewired(Case changed, size_t from, size_t to) {
    for (Program::Value& value : changed.program.values) {
        for (auto& [is_constant, number] : value.operands) {
            number = !is_constant && number == from ? to : number;
        }
    }
    return changed;
}

}  // namespace

Trial::Trial(std::shared_ptr<Device> compiled, std::shared_ptr<Device> as_written, ProbeOptions options)
    : compiled_(std::move(compiled)), as_written_(std::move(as_written)), options_(std::move(options)) {}

std::vector<std::optional<Case>> Trial::run(std::span<const DrawnProgram> programs) const {
    std::vector<const Program*> all;
    std::ranges::transform(programs, std::back_inserter(all), [](const DrawnProgram& one) { return &one.program; });
    const Probe probe = uncached_probe(compiled_, snippet_of(all, Shown::results), options_);
    Rows inputs = probe.make_inputs(programs.front().inputs.size());
    size_t filled = 0;
    for (const DrawnProgram& drawn : programs) {
        for (size_t column = 0; column < drawn.inputs.columns().size(); ++column) {
            std::ranges::copy(drawn.inputs.bytes(column), inputs.bytes(filled++).begin());
        }
    }
    const Rows results = probe.run(inputs);
    const Rows expected = Probe(as_written_, snippet_of(all, Shown::every_value), options_).run(inputs);

    std::vector<std::optional<Case>> cases(programs.size());
    size_t first_output = 0;
    for (size_t number = 0; number < programs.size(); ++number) {
        const Program& program = programs[number].program;
        const size_t last_output = first_output + program.instruction_count() - 1;
        for (size_t row = 0; row < inputs.size() && !cases[number]; ++row) {
            if (results.get(row, number) == expected.get(row, last_output)) {
                continue;
            }
            std::vector<uint64_t> bits;
            size_t input = 0;
            size_t output = first_output;
            for (const Program::Value& value : program.values) {
                bits.push_back(value.form == nullptr ? programs[number].inputs.get(row, input++)
                                                     : expected.get(row, output++));
            }
            if (program.is_fixed_for(bits)) {
                cases[number] = {program, bits};
            }
        }
        first_output = last_output + 1;
    }
    return cases;
}

Probe Trial::compile(const Program& program) const {
    return uncached_probe(compiled_, snippet_of(std::array{&program}, Shown::results), options_);
}

std::optional<Case> Trial::retried(const Case& changed) const {
    return run(std::array{DrawnProgram{changed.program, changed.inputs()}}).front();
}

std::optional<Case> Trial::one_step_smaller(const Case& found) const {
    const std::vector<Program::Value>& values = found.program.values;
    const size_t last = values.size() - 1;
    std::vector<Case> ends;
    std::vector<Case> starts;
    std::vector<Case> shortcuts;
    for (size_t index = 0; index < last; ++index) {
        if (values[index].form == nullptr) {
            continue;
        }
        ends.push_back(found.up_to(index));
        Case from_input = found;
        from_input.program.values[index] = {values[index].type};
        starts.insert(starts.begin(), from_input.up_to(last));
        for (const auto& [is_constant, number] : values[index].operands) {
            if (!is_constant && info(values[number].type).bits == info(values[index].type).bits) {
                shortcuts.push_back(rewired(found, index, number).up_to(last));
            }
        }
    }
    for (const std::vector<Case>* tries : {&ends, &starts, &shortcuts}) {
        for (const Case& smaller : *tries) {
            if (std::optional<Case> differing = retried(smaller)) {
                return differing;
            }
        }
    }
    return std::nullopt;
}

std::optional<Case> Trial::shrunk(Case found) const {
    bool was_seen_alone = false;
    while (std::optional<Case> smaller = one_step_smaller(found)) {
        found = std::move(*smaller);
        was_seen_alone = true;
    }
    return was_seen_alone ? found : retried(found);
}

}  // namespace assay::hunt
