#pragma once

#include <memory>

#include "assay/probe.hpp"
#include "support/files.hpp"

namespace assay {

/// Writes the results of `run` as they come.
class RowWriter {
public:
    virtual ~RowWriter() = default;
    virtual void write(const Rows& inputs, const Rows& outputs) = 0;
    virtual void finish(const Receipt& /*receipt*/) {}
};

struct Operands {
    const std::vector<Column>& inputs;
    const std::vector<Column>& outputs;
};

/// `format` is table, hex, json, csv or npy.
std::unique_ptr<RowWriter> make_row_writer(std::string_view format, OutputFile& file, const Operands& operands);

}  // namespace assay
