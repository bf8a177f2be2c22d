#include "isa/ptx/literal.hpp"

#include <bit>
#include <charconv>
#include <utility>

#include "number/float_format.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

using Kind = Literal::Kind;

std::optional<Literal> read_number(std::string_view text) {
    const std::string_view prefix = text.substr(0, 2);
    if (prefix == "0f" || prefix == "0d") {
        const std::optional<uint64_t> bits = whole_number(text.substr(2), 16);
        if (!bits || text.size() != (prefix == "0f" ? 10 : 18)) {
            return std::nullopt;
        }
        return Literal{prefix == "0f" ? Kind::f32 : Kind::f64, *bits};
    }
    if (prefix != "0x" && text.find_first_of(".e") != std::string_view::npos) {
        double value = 0;
        const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
        if (result.ec != std::errc() || result.ptr != text.data() + text.size()) {
            return std::nullopt;
        }
        return Literal{Kind::f64, std::bit_cast<uint64_t>(value)};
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
    return Literal{marked_unsigned || *value > INT64_MAX ? Kind::unsigned_integer : Kind::signed_integer, *value};
}

Literal negate(Literal value) {
    switch (value.kind) {
        case Kind::f32: return {value.kind, value.bits ^ f32_format.sign_bit()};
        case Kind::f64: return {value.kind, value.bits ^ f64_format.sign_bit()};
        default: return {value.kind, 0 - value.bits};
    }
}

std::optional<Literal> combine_floats(char sign, double a, double b) {
    const auto result = [](double value) { return Literal{Kind::f64, std::bit_cast<uint64_t>(value)}; };
    switch (sign) {
        case '+': return result(a + b);
        case '-': return result(a - b);
        case '*': return result(a * b);
        case '/': return b == 0 ? std::nullopt : std::optional(result(a / b));
        default: return std::nullopt;
    }
}

std::optional<Literal> combine_integers(char sign, Literal a, Literal b) {
    const Kind kind = a.kind == b.kind ? a.kind : Kind::unsigned_integer;
    const auto value = [](Literal literal, Kind as) {
        return as == Kind::signed_integer ? int128{static_cast<int64_t>(literal.bits)} : int128{literal.bits};
    };
    if (((sign == '/' || sign == '%') && b.bits == 0) || ((sign == '<' || sign == '>') && b.bits >= 64)) {
        return std::nullopt;
    }
    switch (sign) {
        case '+': return Literal{kind, a.bits + b.bits};
        case '-': return Literal{kind, a.bits - b.bits};
        case '*': return Literal{kind, a.bits * b.bits};
        case '/': return Literal{kind, static_cast<uint64_t>(value(a, kind) / value(b, kind))};
        case '%': return Literal{Kind::signed_integer, a.bits % b.bits};
        case '<': return Literal{a.kind, a.bits << b.bits};
        case '>': return Literal{a.kind, static_cast<uint64_t>(value(a, a.kind) >> b.bits)};
        case '&': return Literal{kind, a.bits & b.bits};
        case '^': return Literal{kind, a.bits ^ b.bits};
        default: return Literal{kind, a.bits | b.bits};
    }
}

int precedence(std::string_view sign) {
    static constexpr std::pair<std::string_view, int> levels[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                                                                  {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};
    for (const auto& [known, level] : levels) {
        if (known == sign) {
            return level;
        }
    }
    return 0;
}

Literal parse_term(Lexer& lexer) {
    std::vector<Token> prefixes;
    while (lexer.peek().text == "-" || lexer.peek().text == "+" || lexer.peek().text == "~") {
        prefixes.push_back(lexer.take());
    }
    Literal value;
    if (lexer.accept("(")) {
        value = parse_constant(lexer);
        lexer.expect(")");
    } else if (lexer.accept("WARP_SZ")) {
        value.bits = 32;
    } else if (lexer.peek().kind == Token::Kind::number) {
        const Token token = lexer.take();
        const std::optional<Literal> number = read_number(lower_case(token.text));
        if (!number) {
            lexer.source().fail(token.place, in_quotes(token.text) +
                                                 " is not a PTX constant; write it like 12, 0xff, 1.5 or 0f3fc00000");
        }
        value = *number;
    } else {
        lexer.fail_expected("a constant");
    }
    for (auto prefix = prefixes.rbegin(); prefix != prefixes.rend(); ++prefix) {
        if (prefix->text == "-") {
            value = negate(value);
        } else if (prefix->text == "~") {
            if (!value.is_integer()) {
                lexer.source().fail(prefix->place, "'~' needs an integer");
            }
            value = {Kind::unsigned_integer, ~value.bits};
        }
    }
    return value;
}

Literal parse_operators(Lexer& lexer, Literal left, int lowest_level) {
    while (precedence(lexer.peek().text) >= lowest_level) {
        const Token sign = lexer.take();
        const Literal right = parse_operators(lexer, parse_term(lexer), precedence(sign.text) + 1);
        std::optional<Literal> result;
        if (left.is_integer() && right.is_integer()) {
            result = combine_integers(sign.text.front(), left, right);
        } else if (left.kind == Kind::f64 && right.kind == Kind::f64) {
            result =
                combine_floats(sign.text.front(), std::bit_cast<double>(left.bits), std::bit_cast<double>(right.bits));
        }
        if (!result) {
            lexer.source().fail(sign.place,
                                in_quotes(sign.text) + " has no result for these constants; write the value");
        }
        left = *result;
    }
    return left;
}

}  // namespace

bool starts_constant(const Token& token) {
    return token.kind == Token::Kind::number || token.text == "(" || token.text == "~" || token.text == "+" ||
           token.text == "-" || token.text == "WARP_SZ";
}

Literal parse_constant(Lexer& lexer, bool negated) {
    const Literal first = parse_term(lexer);
    return parse_operators(lexer, negated ? negate(first) : first, 1);
}

uint64_t parse_count(Lexer& lexer, uint64_t largest) {
    const Place place = lexer.peek().place;
    const Literal value = parse_constant(lexer);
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
    const bool is_f32 = literal.kind == Kind::f32;
    if ((is_f32 && (type == ValueType::f32 || type == ValueType::b32)) ||
        (literal.kind == Kind::f64 && (type == ValueType::f64 || type == ValueType::b64))) {
        return literal.bits;
    }
    if (literal.kind == Kind::f64 && type == ValueType::f32 && f64_format.is_finite(literal.bits)) {
        return round_to_format(f32_format, unpack(f64_format, literal.bits), Rounding::nearest_even);
    }
    if (type != ValueType::f32 && type != ValueType::f64) {
        bad_input(
            "this constant cannot be a {}; {}", wanted.name,
            wanted.kind == ValueKind::floating ? "put its bits in a register with mov first" : "write an integer");
    }
    bad_input("this constant cannot be an {}; write it with a point (1.0) or as bits ({})", wanted.name,
              type == ValueType::f32 ? "0f3f800000" : "0d3ff0000000000000");
}

}  // namespace assay::ptx
