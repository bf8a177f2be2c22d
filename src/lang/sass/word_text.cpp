#include "lang/sass/word_text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <utility>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

constexpr size_t half_digits = 16;
constexpr std::string_view separators = " \t\r,;";

bool has_hex_prefix(std::string_view token) {
    return token.starts_with("0x") || token.starts_with("0X");
}

/// Without any 0x; nothing unless the token is all hex digits.
std::optional<std::string_view> hex_digits(std::string_view token) {
    token.remove_prefix(has_hex_prefix(token) ? 2 : 0);
    const bool is_hex = std::ranges::all_of(token, [](unsigned char digit) { return std::isxdigit(digit) != 0; });
    return is_hex && !token.empty() ? std::optional(token) : std::nullopt;
}

uint64_t value_of(std::string_view digits) {
    uint64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
    return value;
}

/// The digits of a comment such as /* 0x000fe20000000800 */.
std::optional<std::string_view> encoding_in(std::string_view comment) {
    comment = trim(comment);
    return has_hex_prefix(comment) && comment.size() == 2 + half_digits ? hex_digits(comment) : std::nullopt;
}

/// The pieces of one line, which point into it.
struct Line {
    std::vector<std::string_view> tokens;
    std::vector<std::string_view> encodings;

    explicit Line(std::string_view rest) {
        while (!rest.empty() && !rest.starts_with("//") && !rest.starts_with('#')) {
            size_t length = 1;
            if (rest.starts_with("/*") && rest.find("*/", 2) != std::string_view::npos) {
                length = rest.find("*/", 2) + 2;
                if (const auto digits = encoding_in(rest.substr(2, length - 4))) {
                    encodings.push_back(*digits);
                }
            } else if (separators.find(rest.front()) == std::string_view::npos) {
                length = std::min(rest.find_first_of(" \t\r,;/#", 1), rest.size());
                tokens.push_back(rest.substr(0, length));
            }
            rest.remove_prefix(length);
        }
    }

    [[nodiscard]] bool is_directive_or_label() const {
        return !tokens.empty() &&
               (tokens.front().starts_with('.') || (tokens.size() == 1 && tokens.front().ends_with(':')));
    }
};

class ListingReader {
public:
    explicit ListingReader(const Source& source) : source_(source) {}

    Listing read() {
        for (const std::string_view text : split(source_.text, '\n')) {
            line_ = text;
            ++line_number_;
            read_line(Line(text));
        }
        require_whole_word();
        if (listing_.words.empty()) {
            bad_input("{} has no instruction word; --show-code on a PTX snippet prints some to paste", source_.name);
        }
        return std::move(listing_);
    }

private:
    [[nodiscard]] Place place_of(std::string_view piece) const {
        return {line_number_, static_cast<int>(piece.data() - line_.data()) + 1};
    }

    void read_line(const Line& line) {
        if (line.encodings.empty()) {
            if (!line.is_directive_or_label()) {
                std::ranges::for_each(line.tokens, [this](std::string_view token) { read_bare(token); });
            }
            return;
        }
        // A listing's instruction starts a word, so a half that is missing before it cannot shift all that follow.
        if (!line.tokens.empty()) {
            require_whole_word();
        }
        for (const std::string_view token : line.tokens) {
            if (hex_digits(token).value_or("").size() == 2 * half_digits) {
                source_.fail(place_of(token), "the line has both a word and a listing's encoding; keep one");
            }
            listing_.named_registers = std::max(listing_.named_registers, registers_named_in(token));
        }
        std::ranges::for_each(line.encodings, [this](std::string_view digits) { add_half(digits); });
    }

    void read_bare(std::string_view token) {
        const std::optional<std::string_view> digits = hex_digits(token);
        if (!digits || (digits->size() < half_digits / 2 && !has_hex_prefix(token))) {
            source_.fail(
                place_of(token),
                fmt::format("{} is no instruction word; write all of the snippet as words, or all of it as text",
                            in_quotes(token)));
        }
        if (digits->size() == 2 * half_digits) {
            require_whole_word();
            add_half(digits->substr(half_digits));
            add_half(digits->substr(0, half_digits));
        } else if (digits->size() == half_digits) {
            add_half(*digits);
        } else {
            source_.fail(place_of(token),
                         fmt::format("this has {}; write a word as 32, or as two halves of 16, the low one first",
                                     counted(digits->size(), "hex digit")));
        }
    }

    void add_half(std::string_view digits) {
        if (!low_place_) {
            low_half_ = value_of(digits);
            low_place_ = place_of(digits);
            return;
        }
        if (listing_.words.size() == most_words) {
            source_.fail(*low_place_, fmt::format("the snippet is over the limit of {}", counted(most_words, "word")));
        }
        listing_.words.emplace_back(low_half_, value_of(digits));
        low_place_.reset();
    }

    void require_whole_word() const {
        if (low_place_) {
            source_.fail(*low_place_, "this is only half a word; a listing has the other half on the next line");
        }
    }

    const Source& source_;
    Listing listing_;
    std::string_view line_;
    int line_number_ = 0;
    uint64_t low_half_ = 0;
    std::optional<Place> low_place_;
};

}  // namespace

unsigned registers_named_in(std::string_view token) {
    constexpr unsigned widest_operand = 4;
    unsigned count = 0;
    for (size_t at = token.find('R'); at != std::string_view::npos; at = token.find('R', at + 1)) {
        uint8_t number = 0;
        const bool starts_name = at == 0 || std::isalnum(static_cast<unsigned char>(token[at - 1])) == 0;
        if (starts_name &&
            std::from_chars(token.data() + at + 1, token.data() + token.size(), number).ec == std::errc()) {
            count = std::max<unsigned>(count, round_up(number + 1, widest_operand));
        }
    }
    return count;
}

bool has_words(std::string_view text) {
    // PTX may have a number in a comment, but hardly a line that is only that.
    bool is_first_token = true;
    for (const std::string_view piece : split(text, '\n')) {
        if (!is_first_token && piece.find("/*") == std::string_view::npos) {
            continue;
        }
        const Line line(piece);
        if (line.tokens.empty() ? !line.encodings.empty() : line.encodings.size() == 2) {
            return true;
        }
        if (!line.tokens.empty() && std::exchange(is_first_token, false) &&
            hex_digits(line.tokens.front()).value_or("").size() >= half_digits) {
            return true;
        }
    }
    return false;
}

bool has_encodings(std::string_view text) {
    return std::ranges::any_of(split(text, '\n'), [](std::string_view line) { return !Line(line).encodings.empty(); });
}

Listing read_listing(const Source& source) {
    return ListingReader(source).read();
}

std::vector<Word> words_of_bytes(std::string_view bytes, std::string_view name) {
    if (bytes.size() % Word::bytes != 0) {
        bad_input("{} has {}, and an instruction has {}", name, counted(bytes.size(), "byte"), Word::bytes);
    }
    std::vector<Word> words;
    for (; !bytes.empty(); bytes.remove_prefix(Word::bytes)) {
        words.emplace_back(load<uint64_t>(bytes.data()), load<uint64_t>(bytes.data() + sizeof(uint64_t)));
    }
    return words;
}

std::string format_word(Word word) {
    return fmt::format("0x{:016x}{:016x}", word.high(), word.low());
}

std::string format_words(std::span<const Word> words) {
    std::string text;
    for (const Word word : words) {
        text.append(text.empty() ? "" : "\n").append(format_word(word));
    }
    return text;
}

}  // namespace assay::sass
