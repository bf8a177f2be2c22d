#include "io/given_values.hpp"

#include "number/columns.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {

size_t count_of(const GivenValues& values) {
    const Elements* elements = std::get_if<Elements>(&values);
    return elements != nullptr ? elements->count : std::get<std::vector<std::string>>(values).size();
}

void fill_column(const GivenValues& values, uint64_t first, Rows& rows, size_t column) {
    const Column& to = rows.columns()[column];
    const bool is_single = count_of(values) == 1;
    const size_t start = is_single ? 0 : first;
    const size_t count = is_single ? std::min<size_t>(1, rows.size()) : rows.size();
    const auto place_of = [&](size_t row) { return is_single ? to.name : fmt::format("{}[{}]", to.name, first + row); };
    if (const Elements* all = std::get_if<Elements>(&values)) {
        check_elements(all->type, to);
        convert_elements({all->type, all->first + start * all->stride, all->stride, count}, to.type, rows.bytes(column),
                         place_of);
    } else {
        for (size_t row = 0; row < count; ++row) {
            const std::string text = plain_punctuation(std::get<std::vector<std::string>>(values)[start + row]);
            rows.set(row, column, at_place([&] { return place_of(row); }, [&] { return parse_value(text, to.type); }));
        }
    }
    if (count < rows.size()) {
        with_word_type(info(to.type).bytes(), [&]<typename Word>(Word) {
            std::ranges::fill(rows.as<Word>(column), static_cast<Word>(rows.get(0, column)));
        });
    }
}

std::vector<uint64_t> bits_of(const GivenValues& values, const Column& column) {
    Rows rows({column}, count_of(values));
    fill_column(values, 0, rows, 0);
    std::vector<uint64_t> bits(rows.size());
    for (size_t row = 0; row < bits.size(); ++row) {
        bits[row] = rows.get(row, 0);
    }
    return bits;
}

std::unique_ptr<RowSource> rows_side_by_side(const std::map<std::string, GivenValues>& lists,
                                             const std::vector<Column>& columns) {
    for (const auto& list : lists) {
        input_named(columns, list.first);
    }
    std::vector<GivenValues> in_order;
    size_t count = 1;
    for (const Column& column : columns) {
        const auto list = lists.find(column.name);
        if (list == lists.end()) {
            bad_input(
                "input {} has no value; give {}=VALUE, or use -r, --rows, --edges, --random or --all (inputs: {})",
                in_quotes(column.name), column.name, column_names(columns));
        }
        const size_t own = count_of(in_order.emplace_back(list->second));
        if (own != 1 && count != 1 && own != count) {
            bad_input("input {} has {} and another has {}; give each as many, or just one", in_quotes(column.name),
                      counted(own, "value"), count);
        }
        count = own == 1 ? count : own;
    }
    return indexed_rows(count, [held = std::move(in_order)](uint64_t first, Rows& rows) {
        for (size_t column = 0; column < held.size(); ++column) {
            fill_column(held[column], first, rows, column);
        }
    });
}

}  // namespace assay
