#include "report/hunt_report.hpp"

#include <fmt/format.h>

#include "io/json_writer.hpp"
#include "jobs/common/json.hpp"
#include "lang/origin.hpp"
#include "number/cell.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// Each input's name and bits.
std::vector<std::pair<std::string, std::string>> inputs_of(const hunt::Case& found) {
    const std::vector<std::string> names = found.program.names();
    std::vector<std::pair<std::string, std::string>> inputs;
    for (size_t index = 0; index < names.size(); ++index) {
        if (const hunt::Program::Value& value = found.program.values[index]; value.form == nullptr) {
            inputs.emplace_back(names[index], format_bits(found.bits[index], value.type));
        }
    }
    return inputs;
}

std::string assignments_of(const hunt::Case& found) {
    std::string text;
    for (const auto& [name, bits] : inputs_of(found)) {
        text += fmt::format("{}{}=0x{}", text.empty() ? "" : " ", name, bits);
    }
    return text;
}

std::string command_for(const hunt::Case& found, const hunt::Report& report) {
    const int level = report.request.options.opt_level;
    return fmt::format("assay diff {} {} -d {}{} --device-b model:ptx", shell_word(found.program.text()),
                       assignments_of(found), shell_word(report.device.id),
                       level == Module::highest_opt_level ? "" : fmt::format(" --opt {}", level));
}

std::string finding_as_text(const hunt::Finding& finding, const hunt::Report& report) {
    constexpr size_t most_variants = 5;
    const hunt::Case& example = finding.example;
    const ValueType type = example.program.values.back().type;
    TextTable table(2);
    table.add_row({"compiler", fmt::format("{}, for {} at -O{}", report.device.compiler, report.device.target,
                                           report.request.options.opt_level)});
    table.add_row({"input", assignments_of(example)});
    table.add_row({"PTX fixes", "d=" + format_cell(example.bits.back(), type)});
    table.add_row({"compiled", "d=" + format_cell(finding.compiled_result, type)});
    table.add_row({"command", command_for(example, report)});
    for (size_t index = 0; index < std::min(finding.variants.size(), most_variants); ++index) {
        const hunt::Case& variant = finding.variants[index];
        table.add_row(
            {index == 0 ? "also" : "", fmt::format("{}  with {}", variant.program.text(), assignments_of(variant))});
    }
    if (finding.variants.size() > most_variants) {
        table.add_row(
            {"", fmt::format("and {} more, which --format json has", finding.variants.size() - most_variants)});
    }
    std::string text = fmt::format("{}  ({})\n{}  machine code\n", example.program.text(),
                                   counted(finding.programs, "program"), table.take("  "));
    for (const std::string_view line : split(finding.machine_code, '\n')) {
        text += trim(line).empty() || line.find(" NOP") != std::string_view::npos ? ""
                                                                                  : fmt::format("    {}\n", trim(line));
    }
    return text;
}

Json case_as_json(const hunt::Case& found, const hunt::Report& report) {
    Json json = {{"program", found.program.text()},
                 {"instructions", found.program.instruction_count()},
                 {"inputs", Json::object()},
                 {"expected", format_bits(found.bits.back(), found.program.values.back().type)},
                 {"command", command_for(found, report)}};
    for (const auto& [name, bits] : inputs_of(found)) {
        json["inputs"][name] = bits;
    }
    return json;
}

}  // namespace

std::string hunt_as_text(const hunt::Report& report) {
    const std::string all = counted(report.programs, "program");
    std::string text = report.findings.empty()
                           ? fmt::format("no fault in {}\n", all)
                           : fmt::format("the compiler changed the result of {} of {}, in {}\n",
                                         with_commas(report.different), all, counted(report.findings.size(), "way"));
    if (!report.only_in_company.empty()) {
        text += fmt::format("{} more differed only in a kernel with others; --format json lists them\n",
                            with_commas(report.only_in_company.size()));
    }
    for (size_t index = 0; index < report.findings.size(); ++index) {
        text += fmt::format("\n{}. {}", index + 1, finding_as_text(report.findings[index], report));
    }
    return text;
}

std::string hunt_as_json(const hunt::Report& report) {
    Json json = {{"schema_version", json_schema_version},
                 {"seed", report.request.seed},
                 {"programs", report.programs},
                 {"different", report.different},
                 {"findings", Json::array()},
                 {"only_in_company", report.only_in_company},
                 {"device", json_of(report.device)},
                 {"warnings", report.warnings}};
    for (const hunt::Finding& finding : report.findings) {
        Json entry = case_as_json(finding.example, report);
        entry.update({{"compiled", format_bits(finding.compiled_result, finding.example.program.values.back().type)},
                      {"programs", finding.programs},
                      {"machine_code", finding.machine_code},
                      {"variants", Json::array()}});
        for (const hunt::Case& variant : finding.variants) {
            entry["variants"].push_back(case_as_json(variant, report));
        }
        json["findings"].push_back(std::move(entry));
    }
    return json_text(json) + '\n';
}

}  // namespace assay
