#pragma once

#include "assay/rows.hpp"
#include "io/npy_header.hpp"

namespace assay {

/// Writes one column as N values, columns of one type as N x columns, and others as N records with named fields.
class NpyWriter {
public:
    NpyWriter(OutputFile& file, const std::vector<Column>& columns);

    void write(const Rows& rows);

    /// Puts the number of rows in the header.
    void finish();

private:
    OutputFile& file_;
    NpyHeader header_;
    std::vector<std::byte> records_;
};

}  // namespace assay
