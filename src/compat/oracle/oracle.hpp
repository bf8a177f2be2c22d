#pragma once

// AnyPS5's RDNA oracle: its files, its output and its variables HW_ORACLE_*.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lang/platform.hpp"

namespace assay::compat {

struct OracleRequest {
    std::string body;  ///< The paths of the assembly and the rows.
    std::string rows;
    PlatformSettings settings;
    unsigned outs = 16;
    bool json = false;
    bool validate_only = false;
    std::string device;
    Seconds timeout = default_timeout;
};

/// AMD's options, each with whether the oracle requires it.
std::vector<std::pair<PlatformOption, bool>> oracle_options();

/// Writes to standard output. Gives nothing if it only validates.
std::optional<Receipt> run_oracle(const OracleRequest& request);

}  // namespace assay::compat
