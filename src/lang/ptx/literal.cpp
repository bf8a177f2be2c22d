#include "lang/ptx/literal.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <utility>

#include "number/float_format.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

std::optional<Literal> read_number(std::string_view text) {
    const std::string_view prefix = text.substr(0, 2);
    if (prefix == "0f" || prefix == "0d") {
        const std::optional<uint64_t> bits = whole_number(text.substr(2), 16);
        if (!bits || text.size() != (prefix == "0f" ? 10 : 18)) {
            return std::nullopt;
        }
        return Literal{prefix == "0f" ? Literal::Kind::f32 : Literal::Kind::f64, *bits};
    }
    if (prefix != "0x" && text.find_first_of(".e") != std::string_view::npos) {
        double value = 0;
        const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
        if (result.ec != std::errc() || result.ptr != text.data() + text.size()) {
            return std::nullopt;
        }
        return Literal{Literal::Kind::f64, std::bit_cast<uint64_t>(value)};
    }
    const bool marked_unsigned = text.ends_with('u');
    text.remove_suffix(marked_unsigned ? 1 : 0);
    std::optional<uint64_t> value;
    if (prefix == "0x" || prefix == "0b") {
        value = whole_number(text.substr(2), prefix == "0x" ? 16 : 2);
    } else {
        value = whole_number(text, text.starts_with('0') ? 8 : 10);
    }
    if (!value) {
        return std::nullopt;
    }
    return Literal{
        marked_unsigned || *value > INT64_MAX ? Literal::Kind::unsigned_integer : Literal::Kind::signed_integer,
        *value};
}

Literal truth(bool holds) {
    return {Literal::Kind::signed_integer, holds ? 1U : 0U};
}

template <typename Number>
std::optional<Literal> comparison(std::string_view sign, Number a, Number b) {
    const std::pair<std::string_view, bool> results[] = {{"<", a < b},   {">", a > b},   {"<=", a <= b},
                                                         {">=", a >= b}, {"==", a == b}, {"!=", a != b}};
    const auto* found = std::ranges::find_if(results, [&](const auto& result) { return result.first == sign; });
    return found == std::end(results) ? std::nullopt : std::optional(truth(found->second));
}

std::optional<Literal> combine_floats(std::string_view sign, double a, double b) {
    const auto result = [](double value) { return Literal{Literal::Kind::f64, std::bit_cast<uint64_t>(value)}; };
    switch (sign.front()) {
        case '+': return result(a + b);
        case '-': return result(a - b);
        case '*': return result(a * b);
        case '/': return b == 0 ? std::nullopt : std::optional(result(a / b));
        default: return comparison(sign, a, b);
    }
}

/// A remainder is that of unsigned numbers, and a shift's count wraps at 64.
std::optional<Literal> combine_integers(std::string_view sign, Literal a, Literal b) {
    constexpr unsigned width = 64;
    const Literal::Kind kind = a.kind == b.kind ? a.kind : Literal::Kind::unsigned_integer;
    const auto value = [](Literal literal, Literal::Kind as) {
        return as == Literal::Kind::signed_integer ? int128{static_cast<int64_t>(literal.bits)} : int128{literal.bits};
    };
    if (const std::optional<Literal> result = comparison(sign, value(a, kind), value(b, kind))) {
        return result;
    }
    if (sign == "&&" || sign == "||") {
        return truth(sign == "&&" ? a.bits != 0 && b.bits != 0 : a.bits != 0 || b.bits != 0);
    }
    if ((sign == "/" || sign == "%") && b.bits == 0) {
        return std::nullopt;
    }
    switch (sign.front()) {
        case '+': return Literal{kind, a.bits + b.bits};
        case '-': return Literal{kind, a.bits - b.bits};
        case '*': return Literal{kind, a.bits * b.bits};
        case '/': return Literal{kind, static_cast<uint64_t>(value(a, kind) / value(b, kind))};
        case '%': return Literal{Literal::Kind::unsigned_integer, a.bits % b.bits};
        case '<': return Literal{a.kind, a.bits << b.bits % width};
        case '>': return Literal{a.kind, static_cast<uint64_t>(value(a, a.kind) >> b.bits % width)};
        case '&': return Literal{kind, a.bits & b.bits};
        case '^': return Literal{kind, a.bits ^ b.bits};
        default: return Literal{kind, a.bits | b.bits};
    }
}

/// From 1 for the loosest; 0 for what is no binary operator.
int precedence(std::string_view sign) {
    static constexpr std::pair<std::string_view, int> levels[] = {
        {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
        {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
    for (const auto& [known, level] : levels) {
        if (known == sign) {
            return level;
        }
    }
    return 0;
}

class ExpressionParser {
public:
    /// In name<N> the first > ends the expression.
    ExpressionParser(Lexer& lexer, bool ends_at_angle) : lexer_(lexer), ends_at_angle_(ends_at_angle) {}

    Literal expression(std::optional<Token> taken = {}) {
        const Literal condition = operators(term(taken), 1);
        if (lexer_.peek().text != "?") {
            return condition;
        }
        const Token mark = lexer_.take();
        if (++choices_ > deepest_nesting) {
            lexer_.source().fail(mark.place, fmt::format("a constant has over {} '?', the limit", deepest_nesting));
        }
        const Literal if_so = expression();
        lexer_.expect(":");
        const Literal otherwise = expression();
        if (!condition.is_integer() || !if_so.is_integer() || !otherwise.is_integer()) {
            lexer_.source().fail(mark.place, "'?' needs integers");
        }
        return condition.bits != 0 ? if_so : otherwise;
    }

private:
    [[nodiscard]] Literal apply(const Token& prefix, Literal value) const {
        const bool is_sign = prefix.text == "-" || prefix.text == "+";
        if (value.kind == Literal::Kind::f32 || (!is_sign && !value.is_integer())) {
            lexer_.source().fail(prefix.place,
                                 in_quotes(prefix.text) + " cannot stand before this constant; write the value");
        }
        if (prefix.text == "-") {
            return {value.kind, value.is_integer() ? 0 - value.bits : value.bits ^ f64_format.sign_bit()};
        }
        if (prefix.text == "~") {
            return {Literal::Kind::unsigned_integer, ~value.bits};
        }
        if (prefix.is_directive()) {
            return {prefix.text == ".s64" ? Literal::Kind::signed_integer : Literal::Kind::unsigned_integer,
                    value.bits};
        }
        return prefix.text == "!" ? truth(value.bits == 0) : value;
    }

    Literal number() {
        if (lexer_.accept("WARP_SZ")) {
            return {.bits = 32};
        }
        if (lexer_.peek().kind != Token::Kind::number) {
            lexer_.fail_expected("a constant");
        }
        const Token token = lexer_.take();
        const std::optional<Literal> value =
            token.text.ends_with('u') ? std::nullopt : read_number(lower_case(token.text));
        if (!value) {
            lexer_.source().fail(token.place, in_quotes(token.text) +
                                                  " is not a PTX constant; write it like 12, 0xff, 1.5 or 0f3fc00000");
        }
        return *value;
    }

    Literal term(std::optional<Token> taken = {}) {
        std::vector<Token> prefixes(taken ? 1 : 0, taken.value_or(Token{}));
        std::optional<Literal> value;
        while (!value) {
            const std::string_view next = lexer_.peek().text;
            if (next == "-" || next == "+" || next == "~" || next == "!") {
                prefixes.push_back(lexer_.take());
            } else if (!lexer_.accept("(")) {
                value = number();
            } else if (lexer_.peek().text == ".s64" || lexer_.peek().text == ".u64") {
                prefixes.push_back(lexer_.take());
                lexer_.expect(")");
            } else {
                const bool outer_ends_at_angle = std::exchange(ends_at_angle_, false);
                value = expression();
                ends_at_angle_ = outer_ends_at_angle;
                lexer_.expect(")");
            }
        }
        for (auto prefix = prefixes.rbegin(); prefix != prefixes.rend(); ++prefix) {
            value = apply(*prefix, *value);
        }
        return *value;
    }

    Literal operators(Literal left, int lowest_level) {
        while (precedence(lexer_.peek().text) >= lowest_level && !(ends_at_angle_ && lexer_.peek().text == ">")) {
            const Token sign = lexer_.take();
            const Literal right = operators(term(), precedence(sign.text) + 1);
            std::optional<Literal> result;
            if (left.is_integer() && right.is_integer()) {
                result = combine_integers(sign.text, left, right);
            } else if (left.kind == Literal::Kind::f64 && right.kind == Literal::Kind::f64) {
                result = combine_floats(sign.text, std::bit_cast<double>(left.bits), std::bit_cast<double>(right.bits));
            }
            if (!result) {
                lexer_.source().fail(sign.place,
                                     in_quotes(sign.text) + " has no result for these constants; write the value");
            }
            left = *result;
        }
        return left;
    }

    Lexer& lexer_;
    bool ends_at_angle_;
    int choices_ = 0;
};

/// A NaN keeps the top of its payload, and becomes quiet.
uint64_t narrowed(uint64_t bits) {
    if (f64_format.is_finite(bits)) {
        return round_to_format(f32_format, unpack(f64_format, bits), Rounding::nearest_even);
    }
    const uint64_t payload =
        (bits & f64_format.fraction_mask()) >> (f64_format.fraction_bits - f32_format.fraction_bits);
    return (f64_format.is_negative(bits) ? f32_format.sign_bit() : 0) | f32_format.infinity() |
           (f64_format.is_nan(bits) ? payload | f32_format.quiet_bit() : 0);
}

}  // namespace

bool starts_constant(const Token& token) {
    return token.kind == Token::Kind::number || token.text == "(" || token.text == "~" || token.text == "+" ||
           token.text == "-" || token.text == "!" || token.text == "WARP_SZ";
}

Literal parse_constant(Lexer& lexer, std::optional<Token> taken) {
    return ExpressionParser(lexer, false).expression(taken);
}

uint64_t parse_count(Lexer& lexer, uint64_t largest) {
    const Place place = lexer.peek().place;
    const Literal value = ExpressionParser(lexer, true).expression();
    if (!value.is_integer() || value.bits > largest) {
        lexer.source().fail(place, fmt::format("expected a whole number up to the limit of {}", with_commas(largest)));
    }
    return value.bits;
}

uint64_t literal_bits(Literal literal, ValueType type) {
    const TypeInfo& wanted = info(type);
    if (literal.is_integer() && wanted.kind != ValueKind::floating) {
        return wanted.kind == ValueKind::predicate ? uint64_t{literal.bits != 0} : literal.bits & low_bits(wanted.bits);
    }
    const bool is_f32 = literal.kind == Literal::Kind::f32;
    // ptxas does not convert an 0f constant for an f64. It takes the bits as the low half.
    if ((is_f32 && (type == ValueType::f32 || type == ValueType::b32 || type == ValueType::f64)) ||
        (literal.kind == Literal::Kind::f64 && (type == ValueType::f64 || type == ValueType::b64))) {
        return literal.bits;
    }
    if (literal.kind == Literal::Kind::f64 && type == ValueType::f32) {
        return narrowed(literal.bits);
    }
    if (type != ValueType::f32 && type != ValueType::f64) {
        bad_input(
            "this constant cannot be a {}; {}", wanted.name,
            wanted.kind == ValueKind::floating ? "put its bits in a register with mov first" : "write an integer");
    }
    bad_input("this constant cannot be an {}; write it with a point (1.0) or as bits ({})", wanted.name,
              type == ValueType::f32 ? "0f3f800000" : "0d3ff0000000000000");
}

uint64_t initial_bits(Literal literal, ValueType type) {
    if (!literal.is_integer() && (type == ValueType::b32 || type == ValueType::b64)) {
        return literal_bits(literal, type == ValueType::b32 ? ValueType::f32 : ValueType::f64);
    }
    return literal_bits(literal, type);
}

}  // namespace assay::ptx
