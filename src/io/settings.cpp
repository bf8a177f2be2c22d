#include "io/settings.hpp"

#include <algorithm>
#include <utility>

#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// The column that NAME=TEXT names, and the text.
std::pair<const Column&, std::string> split_assignment(const std::string& argument,
                                                       const std::vector<Column>& columns) {
    const size_t equals = argument.find('=');
    return {columns[input_named(columns, argument.substr(0, equals))], plain_punctuation(argument.substr(equals + 1))};
}

}  // namespace

uint64_t parse_count(std::string_view flag, std::string_view text, uint64_t lowest, uint64_t highest) {
    try {
        const std::string number = text.starts_with("2^") ? fmt::format("0x1p{}", text.substr(2)) : std::string(text);
        if (const uint64_t value = parse_value(number, ValueType::u64); value >= lowest && value <= highest) {
            return value;
        }
    } catch (const Error&) {
        // The message below says more.
    }
    bad_input("{} takes a whole number from {} to the limit of {}, not {}", flag, lowest, with_commas(highest),
              in_quotes(text));
}

bool is_assignment(std::string_view argument) {
    const size_t equals = argument.find('=');
    return equals != 0 && equals != std::string_view::npos && argument.find_first_of(" \t\n,;@/") > equals;
}

std::map<std::string, std::vector<uint64_t>> parse_assignments(const std::vector<std::string>& assignments,
                                                               const std::vector<Column>& columns, bool bare_hex) {
    std::map<std::string, std::vector<uint64_t>> result;
    for (const std::string& argument : assignments) {
        if (!is_assignment(argument)) {
            bad_input("{} is not NAME=VALUE; if it is part of the snippet, put that in quotes", in_quotes(argument));
        }
        const auto assignment = split_assignment(argument, columns);
        const Column& column = assignment.first;
        if (result.contains(column.name)) {
            bad_input("input {} is given twice; write its values as {}=V,V", in_quotes(column.name), column.name);
        }
        for (const std::string_view text : split(assignment.second, ',')) {
            result[column.name].push_back(at_place([&] { return "input " + column.name; },
                                                   [&] { return parse_value(text, column.type, bare_hex); }));
        }
    }
    return result;
}

std::map<std::string, SweepOptions::Range> parse_ranges(const std::vector<std::string>& ranges,
                                                        const std::vector<Column>& columns, bool bare_hex) {
    std::map<std::string, SweepOptions::Range> result;
    for (const std::string& argument : ranges) {
        if (!is_assignment(argument) || std::ranges::count(argument, ':') != 1) {
            bad_input("a range is NAME=LO:HI, not {}", in_quotes(argument));
        }
        const auto assignment = split_assignment(argument, columns);
        const Column& column = assignment.first;
        const std::vector<std::string_view> ends = split(assignment.second, ':');
        const auto parse_ends = [&] {
            return SweepOptions::Range{parse_value(ends[0], column.type, bare_hex),
                                       parse_value(ends[1], column.type, bare_hex)};
        };
        if (!result.emplace(column.name, at_place([&] { return "the range of " + column.name; }, parse_ends)).second) {
            bad_input("input {} has two ranges; give one", in_quotes(column.name));
        }
    }
    return result;
}

}  // namespace assay
