#pragma once

// The encodings of sm_90a, from Mesa's NAK compiler and from what ptxas makes of our own kernels.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace assay::sass {

/// One or more encodings of an instruction. A FIELD is a bit, FIRST-LAST, or several of those joined by +, lowest
/// first.
///
/// `syntax` is the mnemonic, and then in the order of printing:
///   NAME             a modifier that is always there
///   FIELD:A|B|...    a modifier for each value; an empty one is not printed, and ? has no meaning
///   FIELD=N          bits that must have that value. Those that a row does not mention must be 0.
///   $name            the text of that macro
///
/// Each of `operands` is one of:
///   R U P Q W + BIT  a register, uniform register, predicate, uniform predicate or convergence barrier from that bit
///   B, C             the second and third source, and X a lone one, whose kind and place depend on the form
///   I + FIELD        an immediate
///   T L + FIELD      a target, in words of four bytes or in bytes
///   c[...]           a constant, with any register that is added to its offset
///   [...]            an address: the sum of an R, a U and a signed offset S. After desc[U..], that U is a descriptor.
///   =MODIFIER        a name
/// Letters after a colon add to it:
///   n a i h          it may be negated, made absolute, inverted or swizzled
///   k                as h, or with its high half negated and then swapped with the low one
///   x s f d p c      an immediate is unsigned, signed, f32, the top of an f64, a pair of halves, or as the name says
///   ?                a listing leaves it out if it is RZ, PT or 0
///   w                it follows a space, not a comma
///   r                a predicate's number is stored inverted; a target is printed as it is stored
///   g e              it is printed as gdesc[...] or desc[...]
///   u l              an address's R is printed with .U32, as its U has 64 bits, or with .64
/// Each ;MODIFIER after that is a suffix.
struct TableRow {
    enum Trait : uint8_t {
        has_uniform_twin = 1,  ///< With a U before its mnemonic, uniform operands, and 0x80 more in its opcode.
        is_uniform = 2,        ///< Its guard is a uniform predicate.
        writes_late = 4,       ///< Only a scoreboard tells when its result is there.
        reads_late = 8,        ///< Or when it has read its sources.
        is_late = writes_late | reads_late,
    };

    uint16_t opcode;

    /// A digit for each value that the next three bits may have. With B and C: 1 is two registers; 2, 3 and 7 have an
    /// immediate, a constant or a uniform register for C; and 4, 5 and 6 have those for B.
    std::string_view forms;
    std::string_view syntax;
    std::string_view operands;
    unsigned traits = 0;
};

std::span<const TableRow> instruction_table();

/// `name` has no dollar sign.
std::string table_macro(std::string_view name);

}  // namespace assay::sass
