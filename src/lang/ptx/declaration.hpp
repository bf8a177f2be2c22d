#pragma once

#include "lang/ptx/syntax.hpp"

namespace assay::ptx {

/// Whether a directive such as ".reg" or ".shared.b32" starts a declaration.
bool starts_declaration(const Token& token);

/// Reads the variables of one declaration, up to its semicolon.
std::vector<Variable> parse_declaration(Lexer& lexer, bool is_external);

/// Reads one of a function's parameters or results.
Variable parse_parameter(Lexer& lexer);

/// Reads the constant after a name's +.
int64_t parse_offset(Lexer& lexer);

}  // namespace assay::ptx
