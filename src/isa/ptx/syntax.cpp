#include "isa/ptx/syntax.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "support/text.hpp"

namespace assay::ptx {
namespace {

constexpr uint64_t largest_variable_elements = uint64_t{1} << 32;
constexpr uint64_t largest_alignment = 1 << 16;

/// Whether a directive such as ".reg" or ".shared.b32" starts a declaration.
bool starts_declaration(const Token& token) {
    return token.is_directive() && find_space(split(token.text, '.')[1]);
}

class Parser {
public:
    explicit Parser(const Source& source) : source_(source), lexer_(source) {}

    /// Reads up to the end, or to the brace that closes a function.
    std::vector<Statement> statements(bool in_function) {
        std::vector<Statement> body;
        std::vector<Place> open_scopes;
        while (lexer_.peek().kind != Token::Kind::end) {
            if (in_function && open_scopes.empty() && lexer_.accept("}")) {
                return body;
            }
            if (lexer_.accept(";")) {
                continue;
            }
            if (lexer_.accept(".loc")) {
                lexer_.skip_line();
                continue;
            }
            const Statement& added = body.emplace_back(statement());
            if (added.kind == Statement::Kind::open_scope) {
                open_scopes.push_back(added.place);
            } else if (added.kind == Statement::Kind::close_scope) {
                if (open_scopes.empty()) {
                    source_.fail(added.place, "this '}' closes nothing; remove it");
                }
                open_scopes.pop_back();
            }
        }
        if (!open_scopes.empty()) {
            source_.fail(open_scopes.back(), "this '{' is never closed; add a '}'");
        }
        if (in_function) {
            lexer_.fail_expected("'}'");
        }
        return body;
    }

    ModuleSyntax module() {
        ModuleSyntax result;
        while (lexer_.peek().kind != Token::Kind::end) {
            lexer_.record();
            const Token token = lexer_.peek();
            if (lexer_.accept(".version")) {
                lexer_.take();
            } else if (lexer_.accept(".address_size")) {
                if (parse_count(lexer_, 64) != 64) {
                    source_.fail(token.place, "only 64-bit addresses are supported", ErrorKind::unsupported);
                }
            } else if (lexer_.accept(".target")) {
                result.target = lexer_.expect_name("a target").text;
                while (lexer_.accept(",")) {
                    lexer_.expect_name("a target option");
                }
            } else if (lexer_.accept(".file") || lexer_.accept(".pragma")) {
                lexer_.skip_line();
            } else if (lexer_.accept(".section")) {
                skip_past("}");
            } else if (token.text == ".entry" || token.text == ".func") {
                function(result);
            } else if (starts_declaration(token)) {
                for (Variable& variable : declaration()) {
                    result.variables.push_back(std::move(variable));
                }
            } else if (!lexer_.accept(".visible") && !lexer_.accept(".extern") && !lexer_.accept(".weak") &&
                       !lexer_.accept(".common")) {
                lexer_.fail_expected("a directive of a PTX module");
            }
        }
        return result;
    }

private:
    void skip_past(std::string_view closer) {
        while (!lexer_.accept(closer)) {
            if (lexer_.take().kind == Token::Kind::end) {
                lexer_.fail_expected(in_quotes(closer));
            }
        }
    }

    void end_statement(std::string_view alternative) {
        if (lexer_.peek().kind != Token::Kind::end && lexer_.peek().text != "}" && !lexer_.accept(";")) {
            lexer_.fail_expected(fmt::format("{}';'", alternative));
        }
    }

    Statement statement() {
        using Kind = Statement::Kind;
        lexer_.record();
        const Token first = lexer_.peek();
        Statement result{.place = first.place};
        if (lexer_.accept("{")) {
            result.kind = Kind::open_scope;
        } else if (lexer_.accept("}")) {
            result.kind = Kind::close_scope;
        } else if (lexer_.accept(".pragma")) {
            result.kind = Kind::pragma;
            do {
                if (!lexer_.peek().text.starts_with('"')) {
                    lexer_.fail_expected("a text in quotes");
                }
                lexer_.take();
            } while (lexer_.accept(","));
            end_statement("',' or ");
        } else if (starts_declaration(first)) {
            result.kind = Kind::declaration;
            result.variables = declaration();
        } else if (first.is_directive()) {
            source_.fail(first.place,
                         in_quotes(first.text) + " cannot stand here; give only what goes inside a kernel");
        } else {
            instruction_or_label(result);
        }
        result.text = lexer_.recorded();
        const bool needs_semicolon =
            result.kind == Kind::instruction || result.kind == Kind::declaration || result.kind == Kind::branch_targets;
        if (needs_semicolon && !result.text.ends_with(';')) {
            result.text += ';';
        }
        return result;
    }

    void instruction_or_label(Statement& result) {
        if (lexer_.accept("@")) {
            const bool inverted = lexer_.accept("!");
            const Token guard = lexer_.expect_name("a predicate");
            result.guard = Argument{.place = guard.place, .name = std::string(guard.text), .inverted = inverted};
        }
        result.name = lexer_.expect_name("an instruction").text;
        if (!result.guard && lexer_.accept(":")) {
            result.kind = Statement::Kind::label;
            if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
                result.kind = Statement::Kind::pragma;
                return skip_past(";");
            }
            if (!lexer_.accept(".branchtargets")) {
                return;
            }
            result.kind = Statement::Kind::branch_targets;
        }
        while (lexer_.peek().is_directive()) {
            result.name += lexer_.take().text;
        }
        in_call_ = result.name.starts_with("call");
        if (lexer_.peek().kind != Token::Kind::end && lexer_.peek().text != ";" && lexer_.peek().text != "}") {
            do {
                result.arguments.push_back(argument());
            } while (lexer_.accept(","));
        }
        end_statement("',' or ");
    }

    void elements(Argument& into, std::string_view closer) {
        if (lexer_.accept(closer)) {
            return;
        }
        do {
            into.elements.push_back(argument());
        } while (lexer_.accept(","));
        lexer_.expect(closer);
    }

    int64_t offset() {
        const Place place = lexer_.peek().place;
        const Literal value = parse_constant(lexer_);
        if (!value.is_integer()) {
            source_.fail(place, "an offset must be an integer");
        }
        return static_cast<int64_t>(value.bits);
    }

    void name_with_offset(Argument& into) {
        into.name = lexer_.expect_name("an operand").text;
        if (lexer_.peek().text == "+" || lexer_.peek().text == "-") {
            into.offset = offset();
        }
    }

    void address(Argument& into) {
        into.kind = Argument::Kind::address;
        if (starts_constant(lexer_.peek())) {
            into.offset = offset();
        } else {
            name_with_offset(into);
        }
        // Texture and tensor instructions list more inside the brackets.
        if (lexer_.accept(",")) {
            elements(into, "]");
        } else {
            lexer_.expect("]");
        }
    }

    Argument simple_argument() {
        Argument result{.place = lexer_.peek().place};
        result.inverted = lexer_.accept("!");
        result.negated = !result.inverted && lexer_.accept("-");
        if (!result.inverted && starts_constant(lexer_.peek())) {
            result.kind = Argument::Kind::literal;
            result.literal = parse_constant(lexer_, std::exchange(result.negated, false));
        } else {
            name_with_offset(result);
        }
        return result;
    }

    Argument argument() {
        Argument result{.place = lexer_.peek().place};
        if (lexer_.accept("{")) {
            result.kind = Argument::Kind::vector;
            elements(result, "}");
        } else if (lexer_.accept("[")) {
            address(result);
        } else if (in_call_ && lexer_.accept("(")) {
            result.kind = Argument::Kind::list;
            elements(result, ")");
        } else {
            result = simple_argument();
        }
        if (lexer_.accept("|")) {
            return {.kind = Argument::Kind::pair, .place = result.place, .elements = {result, simple_argument()}};
        }
        return result;
    }

    void attribute(Variable& variable, std::string_view word, Place place, bool& describes_pointee) {
        const std::optional<ValueType> type = find_type(word);
        if (word == "align") {
            const uint64_t alignment = parse_count(lexer_, largest_alignment);
            if (!std::has_single_bit(alignment)) {
                source_.fail(place, "an alignment must be a power of two");
            }
            variable.alignment = describes_pointee ? variable.alignment : alignment;
        } else if (word == "ptr") {
            describes_pointee = true;
        } else if (word == "v2" || word == "v4") {
            variable.vector_length = word == "v2" ? 2 : 4;
        } else if (const std::optional<Space> space = find_space(word)) {
            variable.space = describes_pointee ? variable.space : *space;
        } else if (type || word == "b128") {
            variable.type = word;
            variable.element_bytes = type ? info(*type).bits / 8 : 16;
        } else if (word == "texref" || word == "surfref" || word == "samplerref") {
            source_.fail(place, "textures and surfaces are not supported", ErrorKind::unsupported);
        } else {
            source_.fail(place, in_quotes(fmt::format(".{}", word)) + " is not a type or attribute of a variable");
        }
    }

    Variable attributes() {
        Variable variable;
        bool describes_pointee = false;
        while (lexer_.peek().is_directive()) {
            const Token token = lexer_.take();
            for (const std::string_view word : split(token.text.substr(1), '.')) {
                attribute(variable, word, token.place, describes_pointee);
            }
        }
        if (variable.type.empty()) {
            lexer_.fail_expected("a type such as .b32");
        }
        variable.alignment = std::max(variable.alignment, variable.element_bytes * variable.vector_length);
        return variable;
    }

    void initial_values(Variable& variable) {
        if (lexer_.accept("{")) {
            do {
                initial_values(variable);
            } while (lexer_.accept(","));
            lexer_.expect("}");
            return;
        }
        Argument& value = variable.initial_values.emplace_back(simple_argument());
        if (value.name == "generic" && lexer_.accept("(")) {
            value.kind = Argument::Kind::address;
            value.name = lexer_.expect_name("a variable").text;
            lexer_.expect(")");
            value.offset = lexer_.peek().text == "+" || lexer_.peek().text == "-" ? offset() : 0;
        } else if (lexer_.peek().text == "(") {
            source_.fail(lexer_.peek().place, "a part of an address as an initial value is not supported",
                         ErrorKind::unsupported);
        }
    }

    Variable declarator(Variable variable) {
        const Token name = lexer_.expect_name("a name");
        variable.name = name.text;
        variable.place = name.place;
        if (lexer_.accept("<")) {
            variable.name_count = parse_count(lexer_, UINT32_MAX);
            lexer_.expect(">");
        }
        while (lexer_.accept("[")) {
            const uint64_t largest = largest_variable_elements / std::max<uint64_t>(variable.elements, 1);
            variable.elements *= lexer_.peek().text == "]" ? 0 : parse_count(lexer_, largest);
            lexer_.expect("]");
        }
        if (lexer_.accept("=")) {
            initial_values(variable);
            if (variable.elements == 0) {
                variable.elements = variable.initial_values.size();
            }
            if (variable.initial_values.size() > variable.elements * variable.vector_length) {
                source_.fail(name.place, in_quotes(name.text) + " has more initial values than elements");
            }
        }
        return variable;
    }

    std::vector<Variable> declaration() {
        const Variable common = attributes();
        std::vector<Variable> variables;
        do {
            variables.push_back(declarator(common));
        } while (lexer_.accept(","));
        end_statement("',' or ");
        return variables;
    }

    std::vector<Variable> parameters() {
        std::vector<Variable> result;
        if (lexer_.accept("(") && !lexer_.accept(")")) {
            do {
                result.push_back(declarator(attributes()));
            } while (lexer_.accept(","));
            lexer_.expect(")");
        }
        return result;
    }

    Dim3 dimensions() {
        Dim3 size;
        for (uint32_t* side : {&size.x, &size.y, &size.z}) {
            *side = parse_count(lexer_, UINT32_MAX);
            if (!lexer_.accept(",")) {
                break;
            }
        }
        return size;
    }

    void function(ModuleSyntax& into) {
        Function result;
        result.is_kernel = lexer_.take().text == ".entry";
        result.results = parameters();
        result.name = lexer_.expect_name("a function's name").text;
        result.parameters = parameters();
        while (lexer_.peek().is_directive()) {
            const std::string_view directive = lexer_.take().text;
            if (directive == ".reqntid") {
                result.required_group = dimensions();
            } else if (directive == ".maxntid") {
                result.largest_group = dimensions();
            } else if (directive == ".pragma") {
                skip_past(";");
            } else if (lexer_.peek().kind == Token::Kind::number) {
                dimensions();
            }
        }
        if (!lexer_.accept(";")) {
            lexer_.expect("{");
            result.body = statements(true);
            into.functions.push_back(std::move(result));
        }
    }

    const Source& source_;
    Lexer lexer_;
    bool in_call_ = false;
};

}  // namespace

std::optional<Space> find_space(std::string_view word) {
    static constexpr std::pair<std::string_view, Space> spaces[] = {
        {"reg", Space::reg},     {"global", Space::global},  {"shared", Space::shared},
        {"local", Space::local}, {"const", Space::constant}, {"param", Space::param},
    };
    for (const auto& [name, space] : spaces) {
        if (word.substr(0, word.find("::")) == name) {
            return space;
        }
    }
    return std::nullopt;
}

std::vector<Statement> parse_statements(const Source& source) {
    return Parser(source).statements(false);
}

ModuleSyntax parse_module(const Source& source) {
    return Parser(source).module();
}

}  // namespace assay::ptx
