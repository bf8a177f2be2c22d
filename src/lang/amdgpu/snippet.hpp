#pragma once

#include <set>

#include "lang/amdgpu/instruction.hpp"
#include "lang/snippet_code.hpp"

namespace assay::amdgpu {

/// A body has these registers; the wrappers keep the rest.
inline constexpr unsigned body_vector_registers = 128;
inline constexpr unsigned body_scalar_registers = 48;

/// A row in memory is four words, for v4 on, and its results sixteen, from v10 on.
inline constexpr unsigned first_row_register = 4;
inline constexpr unsigned row_words = 4;
inline constexpr unsigned first_result_register = 10;
inline constexpr unsigned result_words = 16;

struct Statement {
    Instruction instruction;
    Place place;
};

struct ParsedSnippet : SnippetCode {
    /// For the assembler, line for line.
    std::string assembly;

    /// Those that the text shows. With directives or macros, it is not all of them.
    std::vector<Statement> statements;
    bool is_transparent = true;

    /// The vector registers that start at zero.
    std::set<unsigned> cleared;

    /// It writes more than once to a register that the wrapper needs afterwards.
    bool borrows_registers = false;
};

bool has_mnemonics(std::string_view text);

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options);

inline const ParsedSnippet& parsed(const Snippet& snippet) {
    return static_cast<const ParsedSnippet&>(snippet.code());
}

/// The register, or pair, that a column names.
Operand register_of(const Column& column);

/// Throws an Error for a register that is not the body's, or that the wrapper needs and the body overwrites for good.
/// Returns whether it borrows any of those.
bool check_registers(const std::vector<Statement>& statements, const Source& source);

/// Little-endian words as lines of hex.
std::string format_words(std::string_view bytes, const std::string& name);

}  // namespace assay::amdgpu
