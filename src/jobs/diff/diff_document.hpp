#pragma once

#include <string>

#include "io/json_reader.hpp"
#include "jobs/diff/host/host_diff.hpp"

namespace assay {

/// Commands that show one differing input on each side; empty where nothing differs, and for the host.
struct Reproduction {
    std::string a;
    std::string b;
};

/// All that is shown of a comparison. Shards are joined at this level, and so the receipts are only JSON.
struct DiffDocument {
    DiffFindings findings;
    Reproduction reproduction;
    std::string snippet;  ///< Side A's text.
    Json receipts;

    /// Where nothing differs and cases are wanted: side A's own inputs and outputs, at the corners of their types.
    std::optional<std::pair<Rows, Rows>> corners;

    static DiffDocument of(DiffFindings findings, Reproduction reproduction, std::string snippet);
};

}  // namespace assay
