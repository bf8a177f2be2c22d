#include "cli/reproduction.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace assay::cli {
namespace {

/// The rows that a command needs to show an example: itself alone, or its whole group where threads interact.
/// Nothing if they can no longer be had.
std::optional<Rows> rows_around(const DiffExample& example, const DiffReport& report, const Pairing& pairing,
                                const InputArguments& inputs) {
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
    const uint64_t group_size = report.receipt_a.group_size;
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
std::string repeated_rows(const InputArguments& inputs) {
    std::string text;
    for (const std::string& assignment : inputs.assignments) {
        text += " " + shell_word(assignment);
    }
    for (const std::string& row : inputs.rows) {
        text += " -r " + shell_word(row);
    }
    text += inputs.rows_file.empty() ? "" : " --rows " + shell_word(inputs.rows_file);
    return text + (inputs.bare_hex ? " --hex-input" : "");
}

}  // namespace

Reproduction reproduce(Reproduction starts, const DiffReport& report, const Pairing& pairing,
                       const InputArguments& inputs) {
    if (report.examples.empty()) {
        return {};
    }
    const std::optional<Rows> rows = rows_around(report.examples.front(), report, pairing, inputs);
    if (!rows && !inputs.arrays.empty()) {
        return {};
    }
    const bool reads_group_number =
        (pairing.a.snippet.text() + pairing.b.snippet.text()).find("ctaid") != std::string::npos;
    if (rows && reads_group_number && report.examples.front().index >= report.receipt_a.group_size) {
        return {};  // On its own, the group would be number 0.
    }
    starts.a += rows ? assignments_for(pairing.a, *rows) : repeated_rows(inputs);
    starts.b += rows ? assignments_for(pairing.b, *rows) : repeated_rows(inputs);
    return starts;
}

}  // namespace assay::cli
