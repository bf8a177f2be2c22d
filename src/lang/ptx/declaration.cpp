#include "lang/ptx/declaration.hpp"

#include <algorithm>
#include <bit>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

constexpr uint64_t largest_variable_elements = uint64_t{1} << 32;
constexpr uint64_t largest_alignment = 1 << 16;
constexpr unsigned widest_vector_bytes = 16;

/// The others, such as bf16, are only types of instructions.
bool is_type_of_variables(std::string_view word) {
    static const std::vector<std::string_view> types =
        words("pred b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f16 f16x2 f32 f64");
    return std::ranges::count(types, word) != 0;
}

class DeclarationParser {
public:
    DeclarationParser(Lexer& lexer, bool is_external) : lexer_(lexer) {
        common_.is_external = is_external;
        const Place start = lexer_.peek().place;
        while (lexer_.peek().is_directive()) {
            const Token token = lexer_.take();
            for (const std::string_view word : split(token.text.substr(1), '.')) {
                attribute(word, token.place);
            }
        }
        if (common_.type.empty()) {
            lexer_.fail_expected("a type such as .b32");
        }
        if (common_.space == Space::reg && common_.type == "b128" && common_.vector_length == 1) {
            common_.type = "b64";
            common_.element_bytes = sizeof(uint64_t);
            common_.vector_length = 2;
            common_.is_128_bits = true;
        }
        const unsigned bytes = common_.element_bytes * common_.vector_length;
        require(common_.type != "pred" || (common_.space == Space::reg && common_.vector_length == 1), start,
                "a predicate can only be a single register");
        require(bytes <= widest_vector_bytes, start, "a vector has at most 128 bits");
        common_.alignment = std::max(common_.alignment, bytes);
        if (is_external && common_.space != Space::shared) {
            common_.obstacle = "is defined in another module; link the two first";
        }
    }

    Variable declarator() {
        Variable variable = common_;
        const Token name = lexer_.expect_name("a name");
        variable.name = name.text;
        variable.place = name.place;
        if (lexer_.accept("<")) {
            variable.name_count = parse_count(lexer_, UINT32_MAX);
            lexer_.expect(">");
            if (variable.space != Space::reg) {
                lexer_.source().fail(name.place, "only registers can be numbered with <N> here; declare each",
                                     ErrorKind::unsupported);
            }
        }
        std::vector<uint64_t> sides = array_sides(variable);
        if (lexer_.accept("=")) {
            initialise(variable, sides);
        }
        for (const uint64_t side : sides) {
            require(side <= largest_variable_elements / std::max<uint64_t>(variable.elements, 1), name.place,
                    "an array is over the limit of 2^32 elements");
            variable.elements *= side;
        }
        const bool may_be_open =
            variable.is_external || variable.space == Space::param || variable.space == Space::shared;
        require(variable.elements != 0 || may_be_open, name.place, in_quotes(name.text) + " has no size; give it one");
        return variable;
    }

private:
    void require(bool holds, Place place, const std::string& complaint) const {
        if (!holds) {
            lexer_.source().fail(place, complaint);
        }
    }

    /// Of .attribute(...). Managed memory is global memory to a kernel.
    void other_attributes() {
        lexer_.expect("(");
        do {
            if (!lexer_.accept(".managed")) {
                lexer_.expect(".unified");
                lexer_.expect("(");
                parse_constant(lexer_);
                lexer_.expect(",");
                parse_constant(lexer_);
                lexer_.expect(")");
                common_.obstacle = "is .unified, which is not supported";
            }
        } while (lexer_.accept(","));
        lexer_.expect(")");
    }

    void attribute(std::string_view word, Place place) {
        const bool is_opaque = word == "texref" || word == "surfref" || word == "samplerref";
        if (word == "align") {
            const uint64_t alignment = parse_count(lexer_, largest_alignment);
            require(std::has_single_bit(alignment), place, "an alignment must be a power of two");
            common_.alignment = describes_pointee_ ? common_.alignment : alignment;
        } else if (word == "attribute") {
            other_attributes();
        } else if (word == "ptr") {
            describes_pointee_ = true;
        } else if (word == "v2" || word == "v4") {
            common_.vector_length = word == "v2" ? 2 : 4;
        } else if (const std::optional<Space> space = find_space(word)) {
            common_.space = describes_pointee_ ? common_.space : *space;
        } else if (is_opaque) {
            common_.type = common_.type.empty() ? "b64" : common_.type;
            common_.element_bytes = sizeof(uint64_t);
            common_.obstacle = "is a texture, surface or sampler, which are not supported";
        } else {
            const std::optional<ValueType> type = find_type(word);
            require(is_type_of_variables(word) && common_.type.empty(), place,
                    fmt::format("{} is not a type or attribute of a variable{}", in_quotes(fmt::format(".{}", word)),
                                type && common_.type.empty() ? fmt::format("; use .b{}", info(*type).bits) : ""));
            common_.type = word;
            common_.element_bytes = type ? info(*type).bits / 8 : widest_vector_bytes;
        }
    }

    /// The first is 0 if it is left open.
    std::vector<uint64_t> array_sides(const Variable& variable) {
        std::vector<uint64_t> sides;
        while (lexer_.accept("[")) {
            require(variable.space != Space::reg, variable.place, "a register cannot be an array; number it with <N>");
            const bool is_open = sides.empty() && lexer_.peek().text == "]";
            sides.push_back(is_open ? 0 : parse_count(lexer_, largest_variable_elements));
            lexer_.expect("]");
        }
        return sides;
    }

    void initialise(Variable& variable, std::vector<uint64_t>& sides) {
        require(variable.space == Space::global || variable.space == Space::constant, variable.place,
                "only .global and .const variables take initial values");
        require(!variable.type.starts_with("f16"), variable.place, "an f16 takes no initial value; declare it .b16");
        if (!variable.obstacle.empty() && lexer_.accept("{")) {
            while (lexer_.peek().kind != Token::Kind::end && lexer_.peek().text != ";") {
                lexer_.take();
            }
            return;
        }
        const uint64_t count = values(variable, sides);
        if (!sides.empty() && sides.front() == 0) {
            sides.front() = count;
        }
    }

    /// Returns how many this level has. Like ptxas, and unlike the manual, it leaves no gap after a short one.
    uint64_t values(Variable& variable, std::span<const uint64_t> sides) {
        if (sides.empty() && variable.vector_length == 1) {
            variable.initial_values.push_back(value(variable));
            return 1;
        }
        const Place place = lexer_.peek().place;
        lexer_.expect("{");
        uint64_t count = 0;
        for (; count == 0 ? lexer_.peek().text != "}" : lexer_.accept(","); ++count) {
            if (sides.empty()) {
                variable.initial_values.push_back(value(variable));
            } else {
                values(variable, sides.subspan(1));
            }
        }
        lexer_.expect("}");
        require(sides.empty() || sides.front() == 0 || count <= sides.front(), place,
                in_quotes(variable.name) + " has more initial values than elements");
        require(!sides.empty() || count == variable.vector_length, place, "a vector needs a value for each element");
        return count;
    }

    Argument value(Variable& variable) {
        Argument result = address_or_constant();
        if (result.kind == Argument::Kind::literal && result.literal.is_integer() && lexer_.accept("(")) {
            constexpr uint64_t one_byte = 0xff;
            const uint64_t mask = result.literal.bits;
            require(mask != 0 && mask == one_byte << std::countr_zero(mask) / 8 * 8, result.place,
                    "a mask must pick one byte, as 0xff00 does");
            result = address_or_constant();
            result.mask = mask;
            lexer_.expect(")");
        }
        const std::optional<ValueType> type = find_type(variable.type);
        if (type && result.kind == Argument::Kind::literal) {
            try {
                initial_bits(result.literal, *type);
            } catch (const Error& error) {
                require(info(*type).kind == ValueKind::untyped, result.place, error.what());
                variable.obstacle = "has a float as the initial value of narrower bits, which is not supported";
            }
        }
        return result;
    }

    Argument address_or_constant() {
        Argument result{.place = lexer_.peek().place};
        if (starts_constant(lexer_.peek())) {
            result.kind = Argument::Kind::literal;
            result.literal = parse_constant(lexer_);
            return result;
        }
        result.name = lexer_.expect_name("an initial value").text;
        if (result.name == "generic" && lexer_.accept("(")) {
            result.kind = Argument::Kind::address;
            result.name = lexer_.expect_name("a variable").text;
            lexer_.expect(")");
        }
        result.offset = lexer_.accept("+") ? parse_offset(lexer_) : 0;
        return result;
    }

    Lexer& lexer_;
    Variable common_;
    bool describes_pointee_ = false;
};

}  // namespace

bool starts_declaration(const Token& token) {
    return token.is_directive() && find_space(split(token.text, '.')[1]);
}

std::vector<Variable> parse_declaration(Lexer& lexer, bool is_external) {
    DeclarationParser parser(lexer, is_external);
    std::vector<Variable> variables;
    do {
        variables.push_back(parser.declarator());
    } while (lexer.accept(","));
    return variables;
}

Variable parse_parameter(Lexer& lexer) {
    return DeclarationParser(lexer, false).declarator();
}

int64_t parse_offset(Lexer& lexer) {
    const Place place = lexer.peek().place;
    const Literal value = parse_constant(lexer);
    if (!value.is_integer()) {
        lexer.source().fail(place, "an offset must be an integer");
    }
    return static_cast<int64_t>(value.bits);
}

}  // namespace assay::ptx
