#include "model/hazards/shared_marks.hpp"

namespace assay::model::hazards {

void SharedMarks::start(size_t lines) {
    if (is_marked_.size() < lines) {
        cells_.clear();
    }
    is_marked_.assign(std::max(lines, is_marked_.size()), {});
}

void SharedMarks::divide(unsigned most_cell_bits) {
    const unsigned bits = std::min(cell_bits_, most_cell_bits);
    std::vector<MarkPair> parts(is_marked_.size() * line_bytes >> bits);
    for (size_t index = 0; !cells_.empty() && index < parts.size(); ++index) {
        parts[index] = cells_[index >> (cell_bits_ - bits)];
    }
    cells_ = std::move(parts);
    cell_bits_ = bits;
}

}  // namespace assay::model::hazards
