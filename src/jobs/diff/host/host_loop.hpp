#pragma once

// The source code that calls a user's function. It is both C and C++, and lets the compiler find the signature.

#include "assay/snippet.hpp"

namespace assay {

inline constexpr const char* host_loop_name = "assay_loop";

/// The compiler prints this if the function has none of the allowed signatures.
inline constexpr std::string_view wrong_signature_mark = "assay: no signature fits";

/// It must follow the function's declaration.
std::string host_loop(const std::string& function, const Snippet& snippet);

/// With each operand in its own C type, or else as unsigned bits.
std::string host_prototype(const std::string& function, const Snippet& snippet, bool as_bits);

}  // namespace assay
