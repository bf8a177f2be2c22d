#include "jobs/common/input_request.hpp"

#include <algorithm>
#include <utility>

#include "io/row_layout.hpp"
#include "io/settings.hpp"
#include "number/columns.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

std::unique_ptr<RowSource> rows_of_both(const Sweep& first, const Sweep& second) {
    return indexed_rows(first.size() + second.size(), [first, second](uint64_t start, Rows& rows) {
        if (start >= first.size()) {
            return second.fill(start - first.size(), rows);
        }
        Rows head(rows.columns(), std::min<uint64_t>(rows.size(), first.size() - start));
        Rows tail(rows.columns(), rows.size() - head.size());
        first.fill(start, head);
        second.fill(0, tail);
        for (size_t column = 0; column < rows.columns().size(); ++column) {
            std::ranges::copy(tail.bytes(column),
                              std::ranges::copy(head.bytes(column), rows.bytes(column).begin()).out);
        }
    });
}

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

bool InputRequest::is_sweep() const {
    const std::initializer_list<bool> ways = {!rows.empty(), !rows_file.empty(), all, edges || random};
    if (std::ranges::count(ways, true) > 1) {
        bad_input("-r, --rows, --all and --edges or --random exclude each other; choose one");
    }
    if (!is_generated() && !ranges.empty()) {
        bad_input("--range narrows generated inputs; add --all, --random N or --edges");
    }
    if (!random && seed) {
        bad_input("--seed has no effect here; add --random N");
    }
    return is_generated() && !(edges && random);
}

std::map<std::string, std::vector<uint64_t>> InputRequest::named_bits(const std::vector<Column>& columns) const {
    std::map<std::string, std::vector<uint64_t>> bits = parse_assignments(assignments, columns, bare_hex);
    for (const auto& [name, values] : arrays) {
        if (count_of(values) == 0) {
            bad_input("input {} has an empty list of values", in_quotes(name));
        }
        bits[name] = bits_of(values, columns[input_named(columns, name)]);
    }
    return bits;
}

SweepOptions InputRequest::sweep(const std::vector<Column>& columns) const {
    SweepOptions sweep{.mode = all ? SweepOptions::Mode::all : SweepOptions::Mode::edges,
                       .ranges = parse_ranges(ranges, columns, bare_hex),
                       .values = named_bits(columns)};
    if (random) {
        sweep.mode = SweepOptions::Mode::random;
        sweep.count = *random;
        sweep.seed = seed.value_or(0);
    }
    return sweep;
}

std::unique_ptr<RowSource> InputRequest::listed_rows(const std::vector<Column>& columns) const {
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

std::unique_ptr<RowSource> InputRequest::source(const std::vector<Column>& columns) const {
    if (is_sweep()) {
        return rows_of_sweep(Sweep(columns, sweep(columns)));
    }
    if (is_generated()) {
        const SweepOptions drawn = sweep(columns);
        return rows_of_both(
            Sweep(columns, {.mode = SweepOptions::Mode::edges, .ranges = drawn.ranges, .values = drawn.values}),
            Sweep(columns, drawn));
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

}  // namespace assay
