#include "support/text.hpp"

#include <fmt/format.h>

#include <glib.h>
#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

#include "support/fail.hpp"

namespace assay {
namespace {

constexpr std::string_view white_space = " \t\r\n\f\v";

size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t replaced = diagonal + (std::tolower(letter) == std::tolower(b[j - 1]) ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    const size_t first = text.find_first_not_of(white_space);
    if (first == std::string_view::npos) {
        return {};
    }
    return text.substr(first, text.find_last_not_of(white_space) + 1 - first);
}

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') {
            letter += 'a' - 'A';
        }
    }
    return result;
}

bool has_only_digits(std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::optional<uint64_t> whole_number(std::string_view digits, int base) {
    uint64_t value = 0;
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    return failure == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

std::vector<std::string_view> words(std::string_view text) {
    std::vector<std::string_view> pieces;
    for (text = trim(text); !text.empty(); text = trim(text.substr(pieces.back().size()))) {
        pieces.push_back(text.substr(0, text.find_first_of(white_space)));
    }
    return pieces;
}

std::vector<std::string> comma_list(std::string_view text) {
    std::vector<std::string> pieces;
    for (const std::string_view piece : split(text, ',')) {
        if (!trim(piece).empty()) {
            pieces.emplace_back(trim(piece));
        }
    }
    return pieces;
}

std::string in_quotes(std::string_view text) {
    constexpr size_t longest = 100;
    std::string result = "'";
    for (const char letter : text.substr(0, longest)) {
        if (std::iscntrl(static_cast<unsigned char>(letter)) != 0) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
        } else {
            result += letter;
        }
    }
    return result + (text.size() > longest ? "...'" : "'");
}

std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    return text;
}

std::string shell_word(std::string_view text) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("-_=+,.:/@%").find(letter) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) {
        return std::string(text);
    }
    return fmt::format("'{}'", fmt::join(split(text, '\''), "'\\''"));
}

std::vector<std::string> command_words(std::string_view command) {
    if (trim(command).empty()) {
        return {};
    }
    int count = 0;
    g_auto(GStrv) found = nullptr;
    if (g_shell_parse_argv(std::string(command).c_str(), &count, &found, nullptr) == FALSE) {
        bad_input("the command {} has a quote that is never closed, or ends in a backslash", in_quotes(command));
    }
    return {found, found + count};
}

std::string with_commas(uint64_t number) {
    std::string digits = std::to_string(number);
    for (size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, ",");
    }
    return digits;
}

std::string counted(uint64_t number, std::string_view noun) {
    return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string closest(std::string_view word, std::span<const std::string> candidates) {
    constexpr size_t longest_word = 200;
    std::string best;
    size_t best_distance = word.size() > longest_word ? 0 : 2 + word.size() / 6;
    for (const std::string& candidate : candidates) {
        const size_t distance = edit_distance(word.substr(0, longest_word), candidate);
        if (distance < best_distance) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

std::string plain_punctuation(std::string_view text) {
    static constexpr std::pair<std::string_view, std::string_view> replacements[] = {
        {"\u2212", "-"}, {"\u2013", "-"}, {"\u2011", "-"}, {"\u00a0", " "},   {"\u202f", " "},
        {"\u2009", " "}, {"\u200b", ""},  {"\ufeff", ""},  {"\u221e", "inf"},
    };
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        std::pair step{text.substr(0, 1), text.substr(0, 1)};
        if (static_cast<unsigned char>(text.front()) >= 0x80) {
            for (const auto& replacement : replacements) {
                if (text.starts_with(replacement.first)) {
                    step = replacement;
                }
            }
        }
        result += step.second;
        text.remove_prefix(step.first.size());
    }
    return result;
}

}  // namespace assay
