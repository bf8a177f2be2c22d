#pragma once

// Instruction words as people write and paste them. docs/sass.md has the forms.

#include <span>
#include <vector>

#include "lang/sass/word.hpp"
#include "lang/source.hpp"

namespace assay::sass {

inline constexpr size_t most_words = 16384;

struct Listing {
    std::vector<Word> words;

    /// One more than the highest register that the text beside the words names.
    unsigned named_registers = 0;
};

/// One more than the highest register in the text, allowing for the four that a vector operand starts.
unsigned registers_named_in(std::string_view token);

/// Whether the text starts with a word in hex, or has a listing's encoding.
bool has_words(std::string_view text);

/// Whether any line has half a word in a comment, as in a listing.
bool has_encodings(std::string_view text);

/// Throws an Error that points into the text.
Listing read_listing(const Source& source);

/// Machine code as it lies in a file. `name` is for the message.
std::vector<Word> words_of_bytes(std::string_view bytes, std::string_view name);

/// "0x" and 32 digits.
std::string format_word(Word word);

/// A word a line, which `read_listing` reads.
std::string format_words(std::span<const Word> words);

}  // namespace assay::sass
