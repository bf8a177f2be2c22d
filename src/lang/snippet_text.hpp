#pragma once

#include <optional>
#include <string>

#include "assay/snippet.hpp"

namespace assay {

/// A snippet before it is parsed.
struct SnippetText {
    std::string text;
    std::string name;
    Isa isa = Isa::ptx;
};

/// A snippet as a user names it.
struct SnippetSource {
    std::string code;  ///< The text, @FILE, or - for standard input.
    std::optional<Isa> isa;
    bool is_binary = false;  ///< `code` names a file of machine code.

    [[nodiscard]] bool is_standard_input() const { return code == "-" || code == "@-"; }
    [[nodiscard]] bool is_file() const;

    /// `name` is how messages call a snippet that is not in a file.
    [[nodiscard]] SnippetText read(const std::string& name) const;
};

/// The bytes of a file of bare instructions, for `Language::read_binary`.
std::string read_bare_instructions(const std::string& path, const std::string& name);

}  // namespace assay
