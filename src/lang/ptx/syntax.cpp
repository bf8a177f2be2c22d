#include "lang/ptx/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lang/ptx/declaration.hpp"
#include "support/loading_limit.hpp"
#include "support/text.hpp"

namespace assay::ptx {
namespace {

class Parser {
public:
    explicit Parser(const Source& source) : source_(source), lexer_(source) {}

    /// Reads up to the end, or to the brace that closes a function.
    std::vector<Statement> statements(bool in_function) {
        std::vector<Statement> body;
        std::vector<Place> open_scopes;
        while (lexer_.peek().kind != Token::Kind::end) {
            LoadingLimit::check("the PTX reader");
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
        for (bool follows_extern = false; lexer_.peek().kind != Token::Kind::end;) {
            LoadingLimit::check("the PTX reader");
            lexer_.record();
            const Token token = lexer_.peek();
            const bool is_external = std::exchange(follows_extern, token.text == ".extern");
            if (lexer_.accept(".version")) {
                result.version = version();
            } else if (lexer_.accept(".address_size")) {
                if (parse_count(lexer_, 64) != 64) {
                    source_.fail(token.place, "only 64-bit addresses are supported", ErrorKind::unsupported);
                }
            } else if (lexer_.accept(".target")) {
                result.target = lexer_.expect_name("a target").text;
                while (lexer_.accept(",")) {
                    target_option();
                }
            } else if (token.text == ".alias" || token.text == ".tex") {
                source_.fail(token.place, in_quotes(token.text) + " is not supported", ErrorKind::unsupported);
            } else if (lexer_.accept(".file") || lexer_.accept(".pragma")) {
                lexer_.skip_line();
            } else if (lexer_.accept(".section")) {
                skip_past("}");
            } else if (token.text == ".entry" || token.text == ".func") {
                function(result);
            } else if (starts_declaration(token)) {
                for (Variable& variable : declaration(is_external)) {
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
    std::pair<unsigned, unsigned> version() {
        constexpr uint64_t largest = 99;
        const std::vector<std::string_view> parts = split(lexer_.peek().text, '.');
        const uint64_t major = whole_number(parts.front()).value_or(0);
        const uint64_t minor = whole_number(parts.back()).value_or(UINT64_MAX);
        if (parts.size() != 2 || major == 0 || std::max(major, minor) > largest) {
            lexer_.fail_expected("a version such as 8.0");
        }
        lexer_.take();
        return {major, minor};
    }

    void target_option() {
        const Token option = lexer_.expect_name("a target option");
        if (option.text != "debug" && option.text != "texmode_unified" && option.text != "texmode_independent") {
            source_.fail(option.place, fmt::format("the target option {} is not supported", in_quotes(option.text)),
                         ErrorKind::unsupported);
        }
    }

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
            result.variables = declaration(false);
        } else if (first.text == ".extern" || first.text == ".visible" || first.text == ".weak" ||
                   first.text == ".file") {
            source_.fail(first.place, in_quotes(first.text) + " is not supported inside a function",
                         ErrorKind::unsupported);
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

    void name_with_offset(Argument& into) {
        into.name = lexer_.expect_name("an operand").text;
        if (lexer_.peek().text == "-") {
            source_.fail(lexer_.peek().place, "PTX has no minus after a name; write +- instead");
        }
        into.has_offset = lexer_.accept("+");
        into.offset = into.has_offset ? parse_offset(lexer_) : 0;
    }

    /// After the name of an array.
    void index(Argument& into) {
        into.kind = Argument::Kind::element;
        if (starts_constant(lexer_.peek())) {
            into.offset = parse_offset(lexer_);
        } else {
            name_with_offset(into.elements.emplace_back(Argument{.place = lexer_.peek().place}));
        }
        lexer_.expect("]");
    }

    void address(Argument& into) {
        into.kind = Argument::Kind::address;
        if (starts_constant(lexer_.peek())) {
            into.offset = parse_offset(lexer_);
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
        std::optional<Token> prefix;
        if (lexer_.peek().text == "!" || lexer_.peek().text == "-") {
            prefix = lexer_.take();
        }
        if (starts_constant(lexer_.peek())) {
            result.kind = Argument::Kind::literal;
            result.literal = parse_constant(lexer_, prefix);
            return result;
        }
        result.inverted = prefix && prefix->text == "!";
        result.negated = prefix && prefix->text == "-";
        name_with_offset(result);
        if (!result.has_offset && lexer_.accept("[")) {
            index(result);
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

    std::vector<Variable> declaration(bool is_external) {
        std::vector<Variable> variables = parse_declaration(lexer_, is_external);
        end_statement("',' or ");
        return variables;
    }

    std::vector<Variable> parameters() {
        std::vector<Variable> result;
        if (lexer_.accept("(") && !lexer_.accept(")")) {
            do {
                result.push_back(parse_parameter(lexer_));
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

    void function_directives(Function& function) {
        // These steer only the compiler.
        constexpr std::string_view with_a_count[] = {".maxnreg", ".minnctapersm", ".maxnctapersm", ".abi_preserve",
                                                     ".abi_preserve_control"};
        while (lexer_.peek().is_directive()) {
            const Token directive = lexer_.take();
            if (directive.text == ".reqntid") {
                function.required_group = dimensions();
            } else if (directive.text == ".maxntid") {
                function.largest_group = dimensions();
            } else if (directive.text == ".reqnctapercluster") {
                function.required_cluster = dimensions();
            } else if (directive.text == ".maxclusterrank") {
                function.largest_cluster = parse_count(lexer_, UINT32_MAX);
            } else if (directive.text == ".explicitcluster") {
                function.needs_cluster = true;
            } else if (directive.text == ".blocksareclusters") {
                function.grid_counts_clusters = true;
            } else if (directive.text == ".pragma") {
                skip_past(";");
            } else if (std::ranges::count(with_a_count, directive.text) != 0) {
                parse_count(lexer_, UINT32_MAX);
            } else if (directive.text != ".noreturn") {
                source_.fail(directive.place,
                             fmt::format("assay knows no directive {} of a function", in_quotes(directive.text)),
                             ErrorKind::unsupported);
            }
        }
    }

    void function(ModuleSyntax& into) {
        Function result{.place = lexer_.peek().place};
        result.is_kernel = lexer_.take().text == ".entry";
        if (lexer_.peek().text == ".attribute") {
            source_.fail(lexer_.peek().place, "a function's .attribute is not supported", ErrorKind::unsupported);
        }
        result.results = parameters();
        result.name = lexer_.expect_name("a function's name").text;
        result.parameters = parameters();
        function_directives(result);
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
