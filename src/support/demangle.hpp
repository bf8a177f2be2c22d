#pragma once

#include <string>

namespace assay {

/// A symbol as C++ writes it; any other name stays as it is.
std::string demangle(const std::string& symbol);

}  // namespace assay
