#pragma once

#include "replay/fixture.hpp"

namespace assay::replay {

inline constexpr std::string_view manifest_name = "manifest.txt";

/// d4r's format: the manifest, args.bin, and a file for each allocation.
Fixture read_plain_fixture(const std::string& folder);

}  // namespace assay::replay
