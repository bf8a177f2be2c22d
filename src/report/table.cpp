#include "report/table.hpp"

#include <fmt/format.h>

namespace assay {

void TextTable::add_row(std::vector<std::string> cells) {
    widths_.resize(std::max(widths_.size(), cells.size()));
    for (size_t column = 0; column < cells.size(); ++column) {
        widths_[column] = std::max(widths_[column], cells[column].size());
    }
    rows_.push_back(std::move(cells));
}

std::string TextTable::take(std::string_view indent) {
    std::string text;
    for (const std::vector<std::string>& cells : rows_) {
        text += indent;
        for (size_t column = 0; column < cells.size(); ++column) {
            text += cells[column];
            text.append(column + 1 == cells.size() ? 0 : widths_[column] + gap_ - cells[column].size(), ' ');
        }
        text += '\n';
    }
    rows_.clear();
    return text;
}

}  // namespace assay
