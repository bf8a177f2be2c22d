#include "lang/ptx/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace assay::ptx {
namespace {

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool is_word_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' || letter == '.';
}

}  // namespace

Lexer::Lexer(const Source& source) : source_(source), rest_(source.text) {
    scan();
}

void Lexer::advance(size_t count) {
    for (const char letter : rest_.substr(0, count)) {
        place_ = letter == '\n' ? Place{place_.line + 1, 1} : Place{place_.line, place_.column + 1};
    }
    rest_.remove_prefix(std::min(count, rest_.size()));
}

void Lexer::skip_blanks() {
    while (!rest_.empty()) {
        if (std::isspace(static_cast<unsigned char>(rest_.front())) != 0) {
            advance(1);
        } else if (rest_.starts_with("//")) {
            advance(rest_.find('\n'));
        } else if (rest_.starts_with("/*")) {
            const size_t end = rest_.find("*/", 2);
            if (end == std::string_view::npos) {
                source_.fail(place_, "this comment never ends; close it with */");
            }
            advance(end + 2);
        } else {
            return;
        }
    }
}

size_t Lexer::word_length() const {
    size_t length = 1;
    while (length < rest_.size()) {
        if (rest_.substr(length, 2) == "::") {
            length += 2;
        } else if (is_word_letter(rest_[length])) {
            ++length;
        } else {
            break;
        }
    }
    return length;
}

size_t Lexer::number_length() const {
    const bool has_prefix = rest_.size() > 1 && rest_[0] == '0' &&
                            std::isalpha(static_cast<unsigned char>(rest_[1])) != 0 && std::tolower(rest_[1]) != 'e';
    size_t length = 1;
    for (; length < rest_.size(); ++length) {
        const bool is_sign = rest_[length] == '+' || rest_[length] == '-';
        if (!is_word_letter(rest_[length]) && !(is_sign && !has_prefix && std::tolower(rest_[length - 1]) == 'e')) {
            break;
        }
    }
    return length;
}

void Lexer::scan() {
    skip_blanks();
    next_ = {Token::Kind::end, {}, place_};
    if (rest_.empty()) {
        return;
    }
    const char first = rest_.front();
    const char second = rest_.size() > 1 ? rest_[1] : ' ';
    size_t length = 1;
    if (is_digit(first) || (first == '.' && is_digit(second))) {
        next_.kind = Token::Kind::number;
        length = number_length();
    } else if (is_word_letter(first) || (first == '%' && is_word_letter(second))) {
        next_.kind = Token::Kind::word;
        length = word_length();
    } else if (first == '"') {
        next_.kind = Token::Kind::string;
        length = rest_.find_first_of("\"\n", 1);
        if (length == std::string_view::npos || rest_[length] != '"') {
            source_.fail(place_, "this string never ends; close it with \"");
        }
        ++length;
    } else if (std::string_view(",;:[]{}()<>|!@=+-*/%&^~?").find(first) != std::string_view::npos) {
        next_.kind = Token::Kind::punctuation;
        constexpr std::string_view pairs[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
        length = std::ranges::count(pairs, rest_.substr(0, 2)) != 0 ? 2 : 1;
    } else {
        const bool printable = std::isprint(static_cast<unsigned char>(first)) != 0;
        source_.fail(place_, fmt::format("{} is not part of PTX; remove it (a comment starts with //)",
                                         printable ? in_quotes(rest_.substr(0, 1))
                                                   : fmt::format("byte {:#04x}", static_cast<unsigned char>(first))));
    }
    next_.text = rest_.substr(0, length);
    advance(length);
}

Token Lexer::take() {
    if (next_.text == "{" || next_.text == "(" || next_.text == "[") {
        constexpr int added_by_a_wrapper = 2;
        if (++depth_ > deepest_nesting + (source_.name.empty() ? added_by_a_wrapper : 0)) {
            source_.fail(next_.place, fmt::format("nesting is deeper than the limit of {}; use fewer brackets inside "
                                                  "one another",
                                                  deepest_nesting));
        }
    } else if (next_.text == "}" || next_.text == ")" || next_.text == "]") {
        depth_ = std::max(depth_ - 1, 0);
    }
    if (!recorded_.empty() && last_.text.data() + last_.text.size() != next_.text.data()) {
        recorded_ += ' ';
    }
    recorded_ += next_.text;
    last_ = next_;
    scan();
    return last_;
}

bool Lexer::accept(std::string_view text) {
    if (next_.text != text) {
        return false;
    }
    take();
    return true;
}

void Lexer::expect(std::string_view text) {
    if (!accept(text)) {
        fail_expected(in_quotes(text));
    }
}

Token Lexer::expect_name(std::string_view what) {
    if (!next_.is_name()) {
        fail_expected(what);
    }
    return take();
}

void Lexer::skip_line() {
    while (next_.kind != Token::Kind::end && next_.place.line == last_.place.line && last_.text != ";") {
        take();
    }
}

void Lexer::fail_expected(std::string_view what) const {
    source_.fail(next_.place, fmt::format("expected {}, found {}", what,
                                          next_.kind == Token::Kind::end ? "the end" : in_quotes(next_.text)));
}

}  // namespace assay::ptx
