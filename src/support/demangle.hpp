#pragma once

#include <string>

namespace assay {

/// A symbol as C++ writes it; any other name stays as it is.
std::string demangle(const std::string& symbol);

/// Of a demangled name: "ns::f<2>" for "void ns::f<2>(int)".
std::string_view without_signature(std::string_view name);

/// The same without any template arguments: "ns::f".
std::string plain_name(std::string_view name);

}  // namespace assay
