#include "report/diff_document.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

constexpr std::string_view measure_names[Accuracy::measures] = {"ulp", "absolute", "relative"};

std::string ranges_table(const DiffReport& report, const std::vector<DiffRange>& ranges) {
    constexpr size_t most_shown = 24;
    TextTable table;
    std::vector<std::string> cells;
    for (const Column& input : report.input_columns) {
        cells.push_back(input.name);
    }
    cells.insert(cells.end(), {"different", "worst ulp", "class"});
    table.add_row(std::exchange(cells, {}));
    for (const DiffRange& range : std::span(ranges).first(std::min(ranges.size(), most_shown))) {
        for (size_t input = 0; input < range.bounds.size(); ++input) {
            const auto [low, high] = range.bounds[input];
            const ValueType type = report.input_columns[input].type;
            cells.push_back(format_cell(low, type) + (low == high ? "" : " to " + format_cell(high, type)));
        }
        cells.insert(cells.end(), {with_commas(range.count), range.worst.ulp == 0 ? "-" : with_commas(range.worst.ulp),
                                   std::string(words_for(range.worst.kind))});
        table.add_row(std::exchange(cells, {}));
    }
    return table.take("  ") + (ranges.size() > most_shown
                                   ? fmt::format("  and {} more, in --format json\n", ranges.size() - most_shown)
                                   : "");
}

std::string order_in_words(const DiffReport& report, const Accuracy& accuracy, size_t key) {
    if (!accuracy.wrong_steps) {
        return "not checked; that needs --all with one input that varies";
    }
    if (!accuracy.first_wrong_step) {
        return "yes";
    }
    const auto& [index, inputs, results] = *accuracy.first_wrong_step;
    const ValueType from = report.input_columns[key].type;
    const ValueType to = report.output_columns.front().type;
    return fmt::format("no, at {}; first, {} gives {} and {} gives {}", counted(*accuracy.wrong_steps, "step"),
                       format_value(inputs[0], from), format_value(results[0], to), format_value(inputs[1], from),
                       format_value(results[1], to));
}

std::string accuracy_section(const DiffReport& report, const Accuracy& accuracy, size_t key) {
    std::string text = fmt::format(
        "\nagainst {}, rounded {}\n  correctly rounded: {} ({:.6g}%)\n  monotonic: {}\n", accuracy.function,
        (accuracy.rounding < Rounding::down ? "to " : "") + rounding_names[static_cast<size_t>(accuracy.rounding)],
        with_commas(identical_rows(report)),
        100.0 * static_cast<double>(identical_rows(report)) / static_cast<double>(report.inputs),
        order_in_words(report, accuracy, key));
    if (!accuracy.peaks[Accuracy::ulp]) {
        return text;
    }
    TextTable table;
    std::vector<std::string> cells = {"measure", "error"};
    for (const Column& input : report.input_columns) {
        cells.push_back(input.name);
    }
    cells.insert(cells.end(), {report.output_columns.front().name, "true value"});
    table.add_row(std::move(cells));
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        if (const std::optional<Accuracy::Peak>& peak = accuracy.peaks[measure]) {
            cells = {std::string(measure_names[measure]), fmt::format("{:.5g}", peak->error)};
            cells.back() += measure == Accuracy::ulp ? "" : fmt::format(" (2^{:.2f})", std::log2(peak->error));
            for (size_t input = 0; input < peak->inputs.size(); ++input) {
                cells.push_back(format_cell(peak->inputs[input], report.input_columns[input].type));
            }
            cells.insert(cells.end(),
                         {format_cell(peak->result, report.output_columns.front().type), peak->true_value});
            table.add_row(std::move(cells));
        }
    }
    return text + "\nlargest errors\n" + table.take("  ");
}

Json json_of(const DiffReport& report, const Accuracy& accuracy, size_t key) {
    Json json = {{"function", accuracy.function},
                 {"rounding", rounding_names[static_cast<size_t>(accuracy.rounding)]},
                 {"correctly_rounded", identical_rows(report)}};
    for (size_t measure = 0; measure < Accuracy::measures; ++measure) {
        Json& entry = json[fmt::format("max_{}_error", measure_names[measure])];
        if (const std::optional<Accuracy::Peak>& peak = accuracy.peaks[measure]) {
            entry = {{"error", peak->error},
                     {"index", peak->index},
                     {"inputs", json_of_bits(report.input_columns, peak->inputs)},
                     {"result", format_bits(peak->result, report.output_columns.front().type)},
                     {"true_value", peak->true_value}};
        }
    }
    json["monotonic"] = accuracy.wrong_steps ? Json(*accuracy.wrong_steps == 0) : Json();
    json["wrong_steps"] = accuracy.wrong_steps ? Json(*accuracy.wrong_steps) : Json();
    Json& first = json["first_wrong_step"];
    for (size_t side = 0; accuracy.first_wrong_step && side < 2; ++side) {
        first["index"] = accuracy.first_wrong_step->index;
        first["inputs"].push_back(format_bits(accuracy.first_wrong_step->inputs[side], report.input_columns[key].type));
        first["results"].push_back(
            format_bits(accuracy.first_wrong_step->results[side], report.output_columns.front().type));
    }
    return json;
}

}  // namespace

uint64_t identical_rows(const DiffReport& report) {
    return report.inputs - std::accumulate(report.classes.begin(), report.classes.end(), uint64_t{0});
}

std::string document_as_text(const DiffDocument& document) {
    const auto& [report, ranges, accuracy] = document.findings;
    std::string sections;
    if (accuracy) {
        sections = accuracy_section(report, *accuracy, ranges->cells.key());
    }
    if (ranges && !ranges->groups.empty()) {
        sections += "\nranges\n" + ranges_table(report, ranges->ranges());
    }
    return diff_as_text(report, document.reproduction, sections);
}

Json document_as_json(const DiffDocument& document) {
    const auto& [report, ranges, accuracy] = document.findings;
    Json json = json_of(report, document.reproduction);
    json["receipts"] = document.receipts;
    if (ranges) {
        Json& list = json["ranges"] = Json::array();
        for (const DiffRange& range : ranges->ranges()) {
            list.push_back(json_of(report, range));
        }
    }
    if (accuracy) {
        json["accuracy"] = json_of(report, *accuracy, ranges->cells.key());
    }
    return json;
}

}  // namespace assay
