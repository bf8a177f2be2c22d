#pragma once

#include "io/given_values.hpp"
#include "io/matrix.hpp"

namespace assay {

/// `argument` names a text or .npy file, or is the matrix itself: "1 2; 3 4" or "[[1, 2], [3, 4]]".
/// Messages call it `name`. Adds a warning if values were rounded or lines skipped.
Matrix read_matrix(const std::string& argument, ValueType type, const std::string& name,
                   std::vector<std::string>& warnings);

/// Values in memory, row after row.
struct GivenMatrix {
    GivenValues values;
    size_t rows = 0;
    size_t columns = 0;
};

Matrix read_matrix(const GivenMatrix& given, ValueType type, const std::string& name,
                   std::vector<std::string>& warnings);

}  // namespace assay
