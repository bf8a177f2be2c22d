#include <algorithm>

#include "cli/run_arguments.hpp"
#include "cli/terminal.hpp"
#include "report/origin.hpp"
#include "report/register_report.hpp"
#include "report/row_writers.hpp"
#include "report/variant_writer.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

/// Eight registers each: from 0, from 8 and from -8, as integers and then in eighths.
std::vector<std::string> example_rows() {
    std::vector<std::string> rows;
    for (const bool in_eighths : {false, true}) {
        for (const int first : {0, 8, -8}) {
            std::string& row = rows.emplace_back();
            for (int value = first; value < first + 8; ++value) {
                row += in_eighths ? fmt::format("{:.3f} ", value / 8.0) : fmt::format("{} ", value);
            }
        }
    }
    return rows;
}

std::vector<std::string> values_in(std::string row) {
    std::ranges::replace_if(
        row, [](char letter) { return letter == ',' || letter == ';'; }, ' ');
    const std::vector<std::string_view> values = words(row);
    return {values.begin(), values.end()};
}

void write_single_run(const RegisterRun& run, const std::string& format, OutputFile& file) {
    if (format == "table" || format == "json") {
        file.write(format == "json" ? registers_as_json(run) : registers_as_text(run));
    } else {
        const std::unique_ptr<RowWriter> writer =
            make_row_writer(format, file, {run.inputs.columns(), run.outputs.columns()});
        writer->write(run.inputs, run.outputs);
        writer->finish(run.receipt);
        if (run.scratch != Scratch{}) {
            warn({"the snippet wrote to a scratch buffer, which only the table and JSON show"});
        }
    }
    file.commit();
}

}  // namespace

void infer_register_inputs(RunArguments& arguments) {
    InputArguments& inputs = arguments.inputs;
    if (inputs.is_sweep() || !inputs.rows_file.empty()) {
        bad_input("raw words do not say what they read; name the inputs, as in --in R0:f32,R1");
    }
    inputs.rows = inputs.is_empty() ? example_rows() : inputs.rows;
    size_t longest = 0;
    for (const std::string& row : inputs.rows) {
        longest = std::max(longest, values_in(row).size());
    }
    for (std::string& row : inputs.rows) {
        std::vector<std::string> values = values_in(row);
        values.resize(longest, "0");
        row = fmt::format("{}", fmt::join(values, " "));
    }
    std::vector<std::string> names;
    for (size_t number = 0; number < longest; ++number) {
        names.push_back(fmt::format("R{}", number));
    }
    for (const std::string& assignment : inputs.assignments) {
        names.push_back(assignment.substr(0, assignment.find('=')));
    }
    arguments.probe.inputs = fmt::format("{}", fmt::join(names, ","));
}

int show_registers(RunArguments arguments, const Snippet& snippet, RowSource& source) {
    const Rows inputs = gather_rows(source, snippet.inputs());
    ProbeArguments& probe = arguments.probe;
    // No padding threads run beside a few rows, as they would store through addresses of zero.
    if (!probe.group_size && inputs.size() < ProbeOptions().group_size) {
        probe.group_size = std::to_string(std::max<size_t>(inputs.size(), 1));
    }
    const auto variation = probe.vary ? std::optional(Variation::parse(*probe.vary, snippet)) : std::nullopt;
    OutputFile file = arguments.open_output();
    const std::shared_ptr<Device> device = open_device(probe.device);
    const auto run = [&](const Snippet& words) {
        return run_registers(probe.make_probe(device, words), inputs, !probe.outputs);
    };

    std::string origin = describe(device->info());
    if (variation) {
        VariantWriter writer(file, *variation, arguments.chosen_format());
        for_each_variant(snippet, *variation, run, [&](const Variant<RegisterRun>& variant) {
            writer.write(variant, writer.wants_json() ? registers_as_json : registers_as_text);
        });
        writer.finish();
    } else {
        const RegisterRun result = run(snippet);
        write_single_run(result, arguments.chosen_format(), file);
        origin = describe(result.receipt);
    }
    if (!probe.quiet) {
        tell("origin", origin);
    }
    return 0;
}

}  // namespace assay::cli
