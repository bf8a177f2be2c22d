#pragma once

// Raw words as someone explores them: a few threads in one launch, and what the words did to them.

#include "assay/probe.hpp"
#include "io/row_source.hpp"

namespace assay {

struct RegisterRun {
    static constexpr size_t most_rows = 65536;

    Rows inputs;
    Rows outputs;
    Scratch scratch{};
    Receipt receipt;
};

/// All of `source`, which may have no more than `RegisterRun::most_rows`.
Rows gather_rows(RowSource& source, const std::vector<Column>& columns);

/// With `only_changed`, an output is dropped unless some thread's differs from what it started with.
RegisterRun run_registers(const Probe& probe, const Rows& inputs, bool only_changed);

}  // namespace assay
