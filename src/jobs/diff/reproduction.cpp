#include "jobs/diff/reproduction.hpp"

#include <fmt/format.h>

#include "number/columns.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// The rows that a command needs to show an example: itself alone, or its whole group where threads interact.
/// Nothing if they can no longer be had.
std::optional<Rows> rows_around(const DiffExample& example, const DiffReport& report, const Pairing& pairing,
                                const InputRequest& inputs) {
    if (pairing.a.snippet.code().is_per_thread && pairing.b.snippet.code().is_per_thread) {
        Rows alone(pairing.inputs, 1);
        for (size_t column = 0; column < example.inputs.size(); ++column) {
            alone.set(0, column, example.inputs[column]);
        }
        return alone;
    }
    if (!inputs.is_sweep()) {
        return std::nullopt;
    }
    const uint64_t group_size = report.receipt_a.group_size * report.receipt_a.grouping.cluster.value_or(Dim3{}).x;
    const uint64_t first = example.index / group_size * group_size;
    Rows group(pairing.inputs, std::min(group_size, report.inputs_of_all_shards - first));
    Sweep(pairing.inputs, inputs.sweep(pairing.inputs)).fill(first, group);
    return group;
}

std::string assignments_for(const SweepSide& side, const Rows& rows) {
    std::string text;
    for (size_t index = 0; index < side.inputs.size(); ++index) {
        const Column& input = side.snippet.inputs()[index];
        std::string assignment = input.name + "=";
        for (size_t row = 0; row < rows.size(); ++row) {
            assignment +=
                fmt::format("{}0x{}", row == 0 ? "" : ",", format_bits(rows.get(row, side.inputs[index]), input.type));
        }
        text += " " + shell_word(assignment);
    }
    return text;
}

/// The arguments that gave the rows, again.
std::string repeated_rows(const InputRequest& inputs) {
    std::string text;
    for (const std::string& assignment : inputs.assignments) {
        text += " " + shell_word(assignment);
    }
    for (const std::string& row : inputs.rows) {
        text += " -r " + shell_word(row);
    }
    text += inputs.rows_file.empty() ? "" : " --rows " + shell_word(inputs.rows_file);
    for (const std::string& range : inputs.ranges) {
        text += " --range " + shell_word(range);
    }
    text += inputs.random ? fmt::format(" --edges --random {} --seed {}", *inputs.random, inputs.seed.value_or(0)) : "";
    return text + (inputs.bare_hex ? " --hex-input" : "");
}

}  // namespace

std::string run_command_for(const SnippetRequest& request, const Probe& probe) {
    const ProbeOptions defaults;
    const Snippet& snippet = probe.snippet();
    const bool needs_text = request.source.is_standard_input() || request.source.is_binary || request.vary;
    std::string line = fmt::format("assay run {} -d {}", shell_word(needs_text ? snippet.text() : request.source.code),
                                   shell_word(probe.device()->info().id));
    if (probe.options().opt_level != defaults.opt_level) {
        line += fmt::format(" --opt {}", probe.options().opt_level);
    }
    if (probe.options().group_size != defaults.group_size) {
        line += fmt::format(" --group-size {}", probe.options().group_size);
    }
    line += request.shared_bytes ? fmt::format(" --shared {}", *request.shared_bytes) : "";
    const Platform& platform = language_of(snippet).platform;
    line += request.source.flags.fast_math && !needs_text ? " --fast-math" : "";
    for (const std::string& folder : request.source.flags.include_paths) {
        line += needs_text ? "" : " --include " + shell_word(folder);
    }
    const bool is_plain = !language_of(snippet).traits.has_compiler_flags || device_function_in(request.source.code);
    line += &platform == &usual_platform() && is_plain ? "" : fmt::format(" --isa {}", name(snippet.isa()));
    line += platform.flags_for(request.settings);
    for (const auto& [flag, names] : {std::pair(" --in ", &request.inputs), {" --out ", &request.outputs}}) {
        line += *names ? flag + shell_word(fmt::format("{}", fmt::join(**names, ","))) : "";
    }
    return line;
}

std::string shown_text(const SnippetRequest& request, const Snippet& snippet) {
    return device_function_in(request.source.code) ? request.source.code : snippet.text();
}

void add_corners(DiffDocument& document, const Probe& probe, const DiffRequest& request) {
    constexpr uint64_t most_cases = 4096;
    if (!request.wants_cases || document.findings.report.different != 0 || !probe.snippet().code().is_per_thread) {
        return;
    }
    const std::vector<Column>& columns = probe.snippet().inputs();
    SweepOptions options = request.inputs.sweep(document.findings.report.input_columns);
    const auto is_others = [&](const auto& entry) { return !find_column(columns, entry.first); };
    std::erase_if(options.values, is_others);
    std::erase_if(options.ranges, is_others);
    options.mode = SweepOptions::Mode::edges;
    options.count = 0;
    if (Sweep(columns, options).size() > most_cases) {
        options.mode = SweepOptions::Mode::random;
        options.count = most_cases;
    }
    const Sweep sweep(columns, options);
    Rows inputs = probe.make_inputs(sweep.size());
    sweep.fill(0, inputs);
    document.corners.emplace(inputs, probe.run(inputs));
}

Reproduction reproduce(Reproduction starts, const DiffReport& report, const Pairing& pairing,
                       const InputRequest& inputs) {
    if (report.examples.empty() || report.receipt_a.grouping.is_cooperative) {
        return {};
    }
    const std::optional<Rows> rows = rows_around(report.examples.front(), report, pairing, inputs);
    if (!rows && !inputs.arrays.empty()) {
        return {};
    }
    const bool reads_group_number = language_of(pairing.a.snippet).reads_group_number(pairing.a.snippet) ||
                                    language_of(pairing.b.snippet).reads_group_number(pairing.b.snippet);
    if (rows && reads_group_number && report.examples.front().index >= report.receipt_a.group_size) {
        return {};  // On its own, the group would be number 0.
    }
    starts.a += rows ? assignments_for(pairing.a, *rows) : repeated_rows(inputs);
    starts.b += rows ? assignments_for(pairing.b, *rows) : repeated_rows(inputs);
    return starts;
}

}  // namespace assay
