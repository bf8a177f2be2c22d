#include "report/diff_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "report/table.hpp"
#include "support/bits.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

struct ClassName {
    std::string_view key;
    std::string_view words;
};

// In the order of DifferenceClass.
constexpr ClassName class_names[difference_classes] = {
    {"tolerated", "tolerated"}, {"nan_bits", "NaN bits"}, {"zero_sign", "sign of zero"},
    {"subnormal", "subnormal"}, {"value", "value"},       {"nan_or_number", "NaN against a number"},
};

std::pair<uint64_t, uint64_t> bin_ends(size_t bin) {
    return {bin == 0 ? 1 : (uint64_t{1} << (bin - 1)) + 1, bin == 64 ? UINT64_MAX : uint64_t{1} << bin};
}

/// The names of the inputs, and of each output on each side.
std::vector<std::string> example_header(const DiffReport& report, std::string_view a, std::string_view b) {
    std::vector<std::string> cells;
    for (const Column& input : report.input_columns) {
        cells.push_back(input.name);
    }
    for (const Column& output : report.output_columns) {
        cells.insert(cells.end(), {output.name + std::string(a), output.name + std::string(b)});
    }
    cells.insert(cells.end(), {"ulp", "class"});
    return cells;
}

template <typename Format>
std::vector<std::string> example_cells(const DiffReport& report, const DiffExample& example, const Format& format) {
    std::vector<std::string> cells;
    for (size_t index = 0; index < example.inputs.size(); ++index) {
        cells.push_back(format(example.inputs[index], report.input_columns[index].type));
    }
    for (size_t index = 0; index < example.a.size(); ++index) {
        const ValueType type = report.output_columns[index].type;
        cells.insert(cells.end(), {format(example.a[index], type), format(example.b[index], type)});
    }
    return cells;
}

std::string examples_table(const DiffReport& report, std::span<const DiffExample> examples) {
    TextTable table;
    table.add_row(example_header(report, " (A)", " (B)"));
    for (const DiffExample& example : examples) {
        std::vector<std::string> cells = example_cells(report, example, format_cell);
        cells.push_back(example.ulp == 0 ? "-" : with_commas(example.ulp));
        cells.emplace_back(words_for(example.kind));
        table.add_row(std::move(cells));
    }
    return table.take("  ");
}

std::string verdict(const DiffReport& report) {
    const std::string_view coverage = report.exhaustive ? "exhaustive" : "a sample, not a proof";
    if (report.different == 0) {
        return fmt::format("same on {} ({})\n", counted(report.inputs, "input"), coverage);
    }
    return fmt::format("different on {} of {} ({:.4g}%; {})\n", with_commas(report.different),
                       counted(report.inputs, "input"),
                       100.0 * static_cast<double>(report.different) / static_cast<double>(report.inputs), coverage);
}

std::string classes_table(const DiffReport& report) {
    TextTable table;
    for (size_t kind = difference_classes; kind-- > 0;) {
        if (report.classes[kind] != 0) {
            table.add_row({std::string(class_names[kind].words), with_commas(report.classes[kind])});
        }
    }
    return table.take("  ");
}

std::string histogram_table(const DiffReport& report) {
    constexpr uint64_t longest_bar = 30;
    constexpr size_t first_bin_as_powers = 11;
    const uint64_t tallest = std::ranges::max(report.ulp_histogram);
    TextTable table;
    for (size_t bin = 0; bin < DiffReport::ulp_bins; ++bin) {
        const auto [low, high] = bin_ends(bin);
        std::string label = low == high ? std::to_string(low) : fmt::format("{} to {}", low, high);
        label = bin < first_bin_as_powers ? label : fmt::format("up to 2^{}", bin);
        if (const uint64_t count = report.ulp_histogram[bin]; count != 0) {
            table.add_row({label, with_commas(count), std::string(divide_up(count * longest_bar, tallest), '#')});
        }
    }
    return table.take("  ");
}

Json json_of(const DiffReport& report, const DiffExample& example) {
    return {{"index", example.index},
            {"inputs", json_of_bits(report.input_columns, example.inputs)},
            {"a", json_of_bits(report.output_columns, example.a)},
            {"b", json_of_bits(report.output_columns, example.b)},
            {"class", key_for(example.kind)},
            {"ulp", example.ulp}};
}

}  // namespace

std::string diff_as_line(const DiffReport& report) {
    return verdict(report);
}

std::string diff_as_text(const DiffReport& report, const Reproduction& reproduction, std::string_view sections) {
    std::string text = verdict(report).append(sections);
    if (const std::string classes = classes_table(report); !classes.empty()) {
        text += "\nclasses\n" + classes;
    }
    if (report.worst) {
        text += "\ndistance in ulp\n" + histogram_table(report);
        text += "\nworst\n" + examples_table(report, {&*report.worst, 1});
    }
    if (!report.examples.empty()) {
        text += "\nfirst examples\n" + examples_table(report, report.examples);
    }
    if (!reproduction.a.empty()) {
        text += fmt::format("\nreproduce\n  {}\n{}", reproduction.a,
                            reproduction.b.empty() ? "" : "  " + reproduction.b + '\n');
    }
    return text;
}

Json json_of(const DiffReport& report, const Reproduction& reproduction) {
    Json result = {{"schema_version", json_schema_version},
                   {"inputs", report.inputs},
                   {"different", report.different},
                   {"exhaustive", report.exhaustive},
                   {"max_ulp", report.max_ulp()},
                   {"classes", Json::object()},
                   {"ulp_histogram", Json::array()},
                   {"worst", report.worst ? json_of(report, *report.worst) : Json()},
                   {"examples", Json::array()},
                   {"reproduce", reproduction.a.empty() ? Json() : Json{{"a", reproduction.a}, {"b", reproduction.b}}},
                   {"input_columns", json_of(report.input_columns)},
                   {"output_columns", json_of(report.output_columns)},
                   {"path", report.path == SweepPath::fused ? "fused" : "general"},
                   {"receipts", {{"a", json_of(report.receipt_a)}, {"b", json_of(report.receipt_b)}}},
                   {"warnings", report.warnings}};
    for (size_t kind = 0; kind < difference_classes; ++kind) {
        result["classes"][std::string(class_names[kind].key)] = report.classes[kind];
    }
    for (size_t bin = 0; bin < DiffReport::ulp_bins; ++bin) {
        if (const uint64_t count = report.ulp_histogram[bin]; count != 0) {
            result["ulp_histogram"].push_back(
                {{"from", bin_ends(bin).first}, {"to", bin_ends(bin).second}, {"count", count}});
        }
    }
    for (const DiffExample& example : report.examples) {
        result["examples"].push_back(json_of(report, example));
    }
    return result;
}

Json json_of(const DiffReport& report, const DiffRange& range) {
    Json json = {{"class", key_for(range.worst.kind)}, {"count", range.count}};
    for (size_t index = 0; index < range.bounds.size(); ++index) {
        const Column& input = report.input_columns[index];
        json["from"][input.name] = format_bits(range.bounds[index].low, input.type);
        json["to"][input.name] = format_bits(range.bounds[index].high, input.type);
    }
    json.update({{"lowest", json_of(report, range.lowest)},
                 {"highest", json_of(report, range.highest)},
                 {"worst", json_of(report, range.worst)}});
    return json;
}

std::string diff_as_json(const DiffReport& report, const Reproduction& reproduction) {
    return json_text(json_of(report, reproduction)) + "\n";
}

std::string_view key_for(DifferenceClass kind) {
    return class_names[static_cast<size_t>(kind)].key;
}

std::string_view words_for(DifferenceClass kind) {
    return class_names[static_cast<size_t>(kind)].words;
}

std::string diff_as_csv(const DiffReport& report) {
    const auto as_bits = [](uint64_t bits, ValueType type) { return "0x" + format_bits(bits, type); };
    std::string text = fmt::format("{}\n", fmt::join(example_header(report, ".a", ".b"), ","));
    for (const DiffExample& example : report.examples) {
        text += fmt::format("{},{},{}\n", fmt::join(example_cells(report, example, as_bits), ","), example.ulp,
                            key_for(example.kind));
    }
    return text;
}

}  // namespace assay
