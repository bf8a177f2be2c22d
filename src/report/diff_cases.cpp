#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/diff_document.hpp"
#include "support/file_kind.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

std::vector<DiffExample> cases_of(const DiffDocument& document) {
    const DiffFindings& findings = document.findings;
    std::vector<DiffExample> cases;
    if (document.corners) {
        const auto& [inputs, outputs] = *document.corners;
        for (size_t row = 0; row < inputs.size(); ++row) {
            cases.push_back({.inputs = inputs.row(row), .a = outputs.row(row)});
        }
        return cases;
    }
    if (findings.ranges) {
        for (const DiffRange& range : findings.ranges->ranges()) {
            cases.insert(cases.end(), {range.lowest, range.worst, range.highest});
        }
    }
    // A range hides the inputs between its ends, and a few are best shown all.
    if (!findings.ranges || findings.report.different == findings.report.examples.size()) {
        cases.insert(cases.end(), findings.report.examples.begin(), findings.report.examples.end());
    }
    if (findings.report.worst && findings.report.worst->kind != DifferenceClass::tolerated) {
        cases.push_back(*findings.report.worst);
    }
    std::set<std::vector<uint64_t>> seen;
    std::erase_if(cases, [&](const DiffExample& example) { return !seen.insert(example.inputs).second; });
    return cases;
}

/// The inputs, then the outputs. A name that both have gets "_out" as an output.
std::vector<Column> columns_of(const DiffDocument& document) {
    const DiffReport& report = document.findings.report;
    std::vector<Column> columns = document.corners ? document.corners->first.columns() : report.input_columns;
    for (const Column& output : document.corners ? document.corners->second.columns() : report.output_columns) {
        std::string name = output.name;
        while (std::ranges::count(columns, name, &Column::name) != 0) {
            name += "_out";
        }
        columns.push_back({name, output.type});
    }
    return columns;
}

std::vector<std::string> case_cells(const std::vector<Column>& columns, const DiffExample& example) {
    std::vector<uint64_t> values = example.inputs;
    values.insert(values.end(), example.a.begin(), example.a.end());
    std::vector<std::string> cells(columns.size());
    std::ranges::transform(values, columns, cells.begin(),
                           [](uint64_t bits, const Column& column) { return "0x" + format_bits(bits, column.type); });
    return cells;
}

/// Letters and digits stay. An underscore follows what could be a keyword, and a number what could be a macro or
/// another's name.
std::string c_name(const std::vector<Column>& columns, size_t index) {
    const std::string& given = columns[index].name;
    std::string name = given;
    std::ranges::replace_if(
        name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    const bool may_be_keyword =
        name.size() > 1 && std::ranges::all_of(name, [](unsigned char letter) { return std::islower(letter) != 0; });
    const bool may_clash = name.find('_') != std::string::npos && !(name == given && name.ends_with("_out"));
    return may_clash ? fmt::format("{}_{}", name, index) : name + (may_be_keyword ? "_" : "");
}

}  // namespace

std::string cases_as_csv(const DiffDocument& document) {
    const std::vector<Column> columns = columns_of(document);
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &Column::name);
    std::string text = fmt::format("{}\n", fmt::join(names, ","));
    for (const DiffExample& example : cases_of(document)) {
        text += fmt::format("{}\n", fmt::join(case_cells(columns, example), ","));
    }
    return text;
}

std::string cases_as_c(const DiffDocument& document, std::string_view name) {
    const std::vector<Column> columns = columns_of(document);
    const std::vector<DiffExample> cases = cases_of(document);
    const Json& receipt = document.receipts.at("a");
    std::string text = fmt::format("{}this on {} ({}):\n", cases_in_c_start, printable(receipt.value("name", "")),
                                   printable(receipt.value("driver", "")));
    for (const std::string_view line : split(trim(document.snippet), '\n')) {
        text += fmt::format("//   `{}`\n", printable(std::string(trim(line))));  // No line ends in a backslash.
    }
    text += fmt::format("#include <stdint.h>\n\nstruct {}_case {{\n", name);
    for (size_t index = 0; index < columns.size(); ++index) {
        text += fmt::format("    uint{}_t {};  // {}\n", 8 * info(columns[index].type).bytes(), c_name(columns, index),
                            info(columns[index].type).name);
    }
    text += fmt::format("}};\n\nenum {{ {0}_case_count = {1} }};\n\nstatic const struct {0}_case {0}_cases[] = {{\n",
                        name, cases.size());
    for (const DiffExample& example : cases) {
        text += fmt::format("    {{{}}},  // {}\n", fmt::join(case_cells(columns, example), ", "),
                            document.corners ? "a corner" : words_for(example.kind));
    }
    return text + (cases.empty() ? "    {0},  // C has no empty array.\n" : "") + "};\n";
}

}  // namespace assay
