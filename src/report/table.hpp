#pragma once

#include <string>
#include <vector>

#include "assay/rows.hpp"

namespace assay {

/// Lines up cells in columns. The columns only ever widen, so a long table can be printed in parts.
class TextTable {
public:
    explicit TextTable(size_t gap = 4) : gap_(gap) {}

    void add_row(std::vector<std::string> cells);

    /// The rows added since the last call.
    std::string take(std::string_view indent = "");

private:
    size_t gap_;
    std::vector<size_t> widths_;
    std::vector<std::vector<std::string>> rows_;
};

}  // namespace assay
