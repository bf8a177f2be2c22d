#pragma once

#include <optional>

#include "lang/sass/word.hpp"
#include "lang/snippet_code.hpp"

namespace assay::sass {

inline constexpr unsigned predicates = 7;

/// The carrier keeps the registers above these for itself.
inline constexpr unsigned most_registers = 246;

/// R5 or P2.
struct Register {
    bool is_predicate = false;
    unsigned number = 0;

    /// In either letter case; nothing for any other name.
    static std::optional<Register> named(std::string_view name);

    auto operator<=>(const Register&) const =
        default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 sees the implied 0.
};

struct ParsedSnippet : SnippetCode {
    std::vector<Word> words;

    /// As the options gave it, or higher.
    unsigned registers = 0;
};

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options);

inline const ParsedSnippet& parsed(const Snippet& snippet) {
    return static_cast<const ParsedSnippet&>(snippet.code());
}

/// The registers that a column takes: two for a 64-bit type, the low half first.
std::vector<Register> registers_of(const Column& column);

}  // namespace assay::sass
