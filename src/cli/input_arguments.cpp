#include "cli/input_arguments.hpp"

#include <algorithm>
#include <utility>

#include "io/row_layout.hpp"
#include "io/settings.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

std::map<std::string, GivenValues> as_texts(const std::map<std::string, std::vector<uint64_t>>& lists) {
    std::map<std::string, GivenValues> texts;
    for (const auto& [name, list] : lists) {
        std::vector<std::string> own(list.size());
        std::ranges::transform(list, own.begin(), [](uint64_t bits) { return fmt::format("{:#x}", bits); });
        texts.emplace(name, std::move(own));
    }
    return texts;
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

std::map<std::string, std::vector<uint64_t>> InputArguments::named_bits(const std::vector<Column>& columns) const {
    std::map<std::string, std::vector<uint64_t>> bits = parse_assignments(assignments, columns, bare_hex);
    for (const auto& [name, values] : arrays) {
        if (count_of(values) == 0) {
            bad_input("input {} has an empty list of values", in_quotes(name));
        }
        bits[name] = bits_of(values, columns[input_named(columns, name)]);
    }
    return bits;
}

SweepOptions InputArguments::sweep(const std::vector<Column>& columns) const {
    SweepOptions sweep{.mode = all ? SweepOptions::Mode::all : SweepOptions::Mode::edges,
                       .ranges = parse_ranges(ranges, columns, bare_hex),
                       .values = named_bits(columns)};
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
    if (rows.empty() && rows_file.empty()) {
        return rows_side_by_side(assignments.empty() ? arrays : as_texts(named_bits(columns)), columns);
    }
    const auto given = named_bits(columns);
    std::vector<Column> free_columns;
    std::vector<std::optional<uint64_t>> fixed;
    for (const Column& column : columns) {
        const auto found = given.find(column.name);
        if (found == given.end()) {
            free_columns.push_back(column);
        } else if (found->second.size() != 1) {
            bad_input("beside -r or --rows, {}= fixes an input; give it one value", column.name);
        }
        fixed.push_back(found == given.end() ? std::nullopt : std::optional(found->second.front()));
    }
    return with_fixed_columns(listed_rows(free_columns), std::move(fixed));
}

}  // namespace assay::cli
