#pragma once

// The small notations that the command line and suites share.

#include <map>
#include <string>
#include <vector>

#include "assay/rows.hpp"
#include "assay/sweep.hpp"

namespace assay {

/// A whole number such as 1000, 1e9, 0x100 or 2^32, from `lowest` to `highest`.
uint64_t parse_count(std::string_view flag, std::string_view text, uint64_t lowest, uint64_t highest);

bool is_assignment(std::string_view argument);

/// Each is NAME=V,V.
std::map<std::string, std::vector<uint64_t>> parse_assignments(const std::vector<std::string>& assignments,
                                                               const std::vector<Column>& columns, bool bare_hex);

/// Each is NAME=LO:HI.
std::map<std::string, SweepOptions::Range> parse_ranges(const std::vector<std::string>& ranges,
                                                        const std::vector<Column>& columns, bool bare_hex);

}  // namespace assay
