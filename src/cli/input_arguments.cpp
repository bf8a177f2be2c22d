#include "cli/input_arguments.hpp"

#include <algorithm>
#include <utility>

#include "io/settings.hpp"
#include "io/text_rows.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

/// Lists go side by side, and a single value serves every row.
Rows zip_values(const std::vector<Column>& columns, const std::map<std::string, std::vector<uint64_t>>& values) {
    size_t count = 1;
    for (const Column& column : columns) {
        if (!values.contains(column.name)) {
            bad_input(
                "input {} has no value; give {}=VALUE, or use -r, --rows, --edges, --random or --all (inputs: {})",
                in_quotes(column.name), column.name, column_names(columns));
        }
        count = std::max(count, values.at(column.name).size());
    }
    Rows rows(columns, count);
    for (size_t index = 0; index < columns.size(); ++index) {
        const std::vector<uint64_t>& list = values.at(columns[index].name);
        if (list.size() != 1 && list.size() != count) {
            bad_input("input {} has {} and another has {}; give each as many, or just one",
                      in_quotes(columns[index].name), counted(list.size(), "value"), count);
        }
        for (size_t row = 0; row < count; ++row) {
            rows.set(row, index, list[row % list.size()]);
        }
    }
    return rows;
}

}  // namespace

std::vector<Option> InputArguments::options() {
    return {
        {"-r,--row", "ROW", "One row: a value for each input, in order; may be repeated", &rows},
        {"--rows", "FILE", "Rows from a text or .npy file, or - for standard input", &rows_file},
        {"--edges", "", "Every combination of each type's corner values", &edges},
        {"--all", "", "Every combination of values, up to 2^40", &all},
        {"--random", "N", "N rows that mix uniform bits with boundary patterns", &random},
        {"--seed", "S", "The seed of --random (default 0)", &seed},
        {"--range", "NAME=LO:HI", "Narrow a generated input by value, ends included; may be repeated", &ranges},
        {"--hex-input", "", "Read bare digits as hex bits", &bare_hex},
    };
}

bool InputArguments::is_sweep() const {
    const std::initializer_list<bool> ways = {!rows.empty(), !rows_file.empty(), edges, all, !random.empty()};
    if (std::ranges::count(ways, true) > 1) {
        bad_input("-r, --rows, --edges, --all and --random exclude each other; choose one");
    }
    const bool generated = edges || all || !random.empty();
    if (!generated && !ranges.empty()) {
        bad_input("--range narrows generated inputs; add --all, --random N or --edges");
    }
    if (random.empty() && !seed.empty()) {
        bad_input("--seed has no effect here; add --random N");
    }
    return generated;
}

SweepOptions InputArguments::sweep(const std::vector<Column>& columns) const {
    SweepOptions sweep{.mode = all ? SweepOptions::Mode::all : SweepOptions::Mode::edges,
                       .ranges = parse_ranges(ranges, columns, bare_hex),
                       .values = parse_assignments(assignments, columns, bare_hex)};
    if (!random.empty()) {
        sweep.mode = SweepOptions::Mode::random;
        sweep.count = parse_count("--random", random, 1, SweepOptions::most_inputs);
        sweep.seed = seed.empty() ? 0 : parse_count("--seed", seed, 0, UINT64_MAX);
    }
    return sweep;
}

std::unique_ptr<RowSource> InputArguments::listed_rows(const std::vector<Column>& columns) const {
    if (!rows_file.empty()) {
        return rows_in_file(rows_file, columns, bare_hex);
    }
    Rows listed(columns, rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
        at_place([&] { return fmt::format("row {} (-r {})", row + 1, in_quotes(rows[row])); },
                 [&] { parse_row(rows[row], bare_hex, listed, row); });
    }
    return rows_in_memory(std::move(listed));
}

std::unique_ptr<RowSource> InputArguments::source(const std::vector<Column>& columns) const {
    if (is_sweep()) {
        return rows_of_sweep(Sweep(columns, sweep(columns)));
    }
    const auto given = parse_assignments(assignments, columns, bare_hex);
    if (rows.empty() && rows_file.empty()) {
        return rows_in_memory(zip_values(columns, given));
    }
    std::vector<Column> free_columns;
    std::vector<std::optional<uint64_t>> fixed;
    for (const Column& column : columns) {
        const auto found = given.find(column.name);
        if (found == given.end()) {
            free_columns.push_back(column);
        } else if (found->second.size() > 1) {
            bad_input("beside -r or --rows, {}= fixes an input; give it one value", column.name);
        }
        fixed.push_back(found == given.end() ? std::nullopt : std::optional(found->second.front()));
    }
    return with_fixed_columns(listed_rows(free_columns), std::move(fixed));
}

}  // namespace assay::cli
