#include "report/register_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jobs/common/json.hpp"
#include "number/cell.hpp"
#include "number/float_format.hpp"
#include "report/table.hpp"
#include "support/bits.hpp"

namespace assay {
namespace {

constexpr size_t words_per_line = 4;

/// A register has no type, so its bits are shown as a float if that has a moderate exponent, else as an integer.
std::string register_cell(uint64_t bits, ValueType type) {
    constexpr int moderate = 64;
    if (type != ValueType::b32) {
        return format_cell(bits, type);
    }
    const int exponent = static_cast<int>(f32_format.magnitude(bits) >> f32_format.fraction_bits) - f32_format.bias();
    if (std::abs(exponent) > moderate) {
        return format_cell(bits, ValueType::s32);
    }
    const std::string value = format_value(bits, ValueType::f32);
    const bool looks_whole = value.find_first_of(".e") == std::string::npos;
    return fmt::format("{} ({}{})", format_bits(bits, type), value, looks_whole ? ".0" : "");
}

/// Calls `visit(buffer, byte offset, words in hex)`.
template <typename Visit>
void for_each_written_line(const Scratch& scratch, const Visit& visit) {
    for (size_t buffer = 0; buffer < scratch.size(); ++buffer) {
        for (size_t first = 0; first < scratch[buffer].size(); first += words_per_line) {
            const std::span words = std::span(scratch[buffer]).subspan(first, words_per_line);
            if (std::ranges::count(words, 0U) != words_per_line) {
                std::vector<std::string> hex(words_per_line);
                std::ranges::transform(words, hex.begin(),
                                       [](uint32_t word) { return format_bits(word, ValueType::b32); });
                visit(buffer, first * sizeof(uint32_t), hex);
            }
        }
    }
}

std::string threads_as_text(const Rows& inputs, const Rows& outputs) {
    constexpr size_t most_inputs_shown = 4;
    if (outputs.columns().empty()) {
        return "no register changed\n";
    }
    const size_t shown_inputs = inputs.columns().size() <= most_inputs_shown ? inputs.columns().size() : 0;
    TextTable table;
    std::vector<std::string> cells = {"thread"};
    for (size_t column = 0; column < shown_inputs; ++column) {
        cells.push_back(inputs.columns()[column].name + " before");
    }
    std::ranges::transform(outputs.columns(), std::back_inserter(cells), &Column::name);
    table.add_row(cells);
    for (size_t row = 0; row < outputs.size(); ++row) {
        cells = {std::to_string(row)};
        for (const auto& [rows, count] : {std::pair(&inputs, shown_inputs), {&outputs, outputs.columns().size()}}) {
            for (size_t column = 0; column < count; ++column) {
                cells.push_back(register_cell(rows->get(row, column), rows->columns()[column].type));
            }
        }
        table.add_row(cells);
    }
    return table.take();
}

}  // namespace

std::string registers_as_text(const RegisterRun& run) {
    std::string text = threads_as_text(run.inputs, run.outputs);
    for_each_written_line(run.scratch, [&](size_t buffer, size_t offset, const std::vector<std::string>& words) {
        text += fmt::format("buffer {} +{:#05x}: {}\n", buffer, offset, fmt::join(words, " "));
    });
    return text;
}

std::string registers_as_json(const RegisterRun& run) {
    Json result = {{"schema_version", json_schema_version},
                   {"inputs", json_of(run.inputs.columns())},
                   {"outputs", json_of(run.outputs.columns())},
                   {"rows", Json::array()},
                   {"scratch", Json::array()},
                   {"receipt", json_of(run.receipt)}};
    for (size_t row = 0; row < run.inputs.size(); ++row) {
        result["rows"].push_back(json_of_row(run.inputs, run.outputs, row));
    }
    for_each_written_line(run.scratch, [&](size_t buffer, size_t offset, const std::vector<std::string>& words) {
        result["scratch"].push_back({{"buffer", buffer}, {"offset", offset}, {"words", words}});
    });
    return json_text(result) + "\n";
}

}  // namespace assay
