#pragma once

#include <cstdint>
#include <optional>

#include "assay/value_type.hpp"
#include "lang/ptx/lexer.hpp"

namespace assay::ptx {

/// The value of a constant expression.
struct Literal {
    enum class Kind { signed_integer, unsigned_integer, f32, f64 };

    Kind kind = Kind::signed_integer;
    uint64_t bits = 0;

    [[nodiscard]] bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
};

/// Whether a constant expression starts at this token, given that a minus sign was not followed by a name.
bool starts_constant(const Token& token);

/// Reads a constant expression: numbers, WARP_SZ, brackets, casts and C's operators, typed as ptxas types them.
/// `taken` is a leading - or ! that the caller has already taken.
Literal parse_constant(Lexer& lexer, std::optional<Token> taken = {});

/// Reads a constant expression that must be an integer from 0 to `largest`.
uint64_t parse_count(Lexer& lexer, uint64_t largest);

/// The bits of a literal used as `type`. Throws an Error without a place where PTX does not allow that use.
uint64_t literal_bits(Literal literal, ValueType type);

/// The same as a variable's initial value, where a word of bits takes a float of either width.
uint64_t initial_bits(Literal literal, ValueType type);

}  // namespace assay::ptx
