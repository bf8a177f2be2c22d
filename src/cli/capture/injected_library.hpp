#pragma once

#include <string_view>

namespace assay::cli {

/// The bytes of the shared library that `capture` injects, so that the one program is all that has to be copied.
std::string_view injected_library();

}  // namespace assay::cli
