#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

/// True for no text too.
bool has_only_digits(std::string_view text);

/// A letter, digit or underscore.
bool is_name_letter(char letter);

/// Nothing unless all of the text is digits, and they fit.
std::optional<uint64_t> whole_number(std::string_view digits, int base = 10);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The pieces between runs of white space.
std::vector<std::string_view> words(std::string_view text);

/// The pieces between commas, trimmed, without empty ones.
std::vector<std::string> comma_list(std::string_view text);

/// User text in quotes for a message: shortened, with control characters escaped.
std::string in_quotes(std::string_view text);

/// User text at full length, for one line of a terminal: control characters become '?'.
std::string printable(std::string text);

/// One word for a POSIX shell.
std::string shell_word(std::string_view text);

/// The words of a command. Quotes, backslashes and comments are a POSIX shell's; nothing is expanded.
std::vector<std::string> command_words(std::string_view command);

/// 1234567 as "1,234,567".
std::string with_commas(uint64_t number);

/// "1 row" or "1,024 rows".
std::string counted(uint64_t number, std::string_view noun);

/// The candidate that `word` is most likely a slip for, or nothing when none is close.
std::string closest(std::string_view word, std::span<const std::string> candidates);

/// Replaces what editors and web pages put for ASCII: typographic minus signs, fixed and zero-width spaces.
std::string plain_punctuation(std::string_view text);

}  // namespace assay
