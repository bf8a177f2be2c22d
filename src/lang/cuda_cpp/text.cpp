#include "lang/cuda_cpp/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace assay::cuda_cpp {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view spaces = " \t\r\n";

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

void blank(std::string& text, size_t first, size_t end) {
    for (size_t index = first; index < std::min(end, text.size()); ++index) {
        text[index] = text[index] == '\n' ? '\n' : ' ';
    }
}

Place place_at(std::string_view text, size_t offset) {
    const std::string_view before = text.substr(0, offset);
    return {static_cast<int>(std::ranges::count(before, '\n')) + 1, static_cast<int>(offset - before.rfind('\n'))};
}

size_t find_word(std::string_view code, std::string_view word, size_t from) {
    for (size_t at = code.find(word, from); at != nowhere; at = code.find(word, at + 1)) {
        const size_t end = at + word.size();
        if ((at == 0 || !is_name_letter(code[at - 1])) && (end == code.size() || !is_name_letter(code[end]))) {
            return at;
        }
    }
    return nowhere;
}

/// Past the bracket that closes the one at `first`.
size_t end_of_brackets(std::string_view code, size_t first) {
    const char closing = code[first] == '(' ? ')' : '}';
    int depth = 0;
    for (size_t at = first; at < code.size(); ++at) {
        depth += code[at] == code[first] ? 1 : (code[at] == closing ? -1 : 0);
        if (depth == 0) {
            return at + 1;
        }
    }
    return nowhere;
}

struct Definition {
    size_t name = 0;
    size_t parameters = 0;  // At their bracket.
    size_t end_of_parameters = 0;
    size_t end = 0;
};

std::optional<Definition> find_definition(std::string_view code, std::string_view name) {
    for (size_t at = find_word(code, name, 0); at != nowhere; at = find_word(code, name, at + 1)) {
        const size_t open = code.find_first_not_of(spaces, at + name.size());
        const size_t closed = open != nowhere && code[open] == '(' ? end_of_brackets(code, open) : nowhere;
        const size_t body = code.find_first_of("{;,)=", closed);
        if (body != nowhere && code[body] == '{') {
            return Definition{at, open, closed, end_of_brackets(code, body)};
        }
    }
    return std::nullopt;
}

/// What is before its last word, and that word.
std::pair<std::string_view, std::string_view> split_off_name(std::string_view declarator) {
    declarator = trim(declarator);
    const auto start = std::find_if_not(declarator.rbegin(), declarator.rend(), is_name_letter).base();
    return {trim({declarator.begin(), start}), {start, declarator.end()}};
}

/// Where the next starts, at the start of a statement, and whether it is of outputs.
std::optional<std::pair<size_t, bool>> find_declaration(std::string_view code, size_t from) {
    for (size_t at = from; (at = code.find_first_not_of(spaces, at)) != nowhere;) {
        const std::vector<std::string_view> first =
            words(code.substr(at, std::min<size_t>(code.find(';', at) - at, 80)));
        if (first.size() > 1 && (first[0] == "in" || first[0] == "out") && is_name_letter(first[1].front())) {
            return std::pair(at, first[0] == "out");
        }
        const size_t end = code[at] == '#' ? code.find('\n', at) : code.find_first_of(";}", at);
        at = end == nowhere ? code.size() : end + 1;
    }
    return std::nullopt;
}

}  // namespace

Settings settings_in(const Source& source) {
    constexpr std::string_view start = "#pragma assay ";
    Settings settings;
    int number = 0;
    for (const std::string_view line : split(source.text, '\n')) {
        ++number;
        if (!trim(line).starts_with(start)) {
            continue;
        }
        const std::string_view setting = trim(trim(line).substr(start.size()));
        const std::string_view key = setting.substr(0, setting.find(' '));
        const std::string value(trim(setting.substr(key.size())));
        if (setting == "fast_math") {
            settings.fast_math = true;
        } else if (key == "function" && !value.empty()) {
            settings.function = value;
        } else if (key == "include" && !value.empty()) {
            settings.include_paths.push_back(value);
        } else {
            source.fail({number, 1}, "assay's pragmas are fast_math, include FOLDER and function NAME");
        }
    }
    return settings;
}

std::string bare_code(std::string_view text) {
    std::string code(text);
    for (size_t at = 0; (at = text.find_first_of("/\"", at)) != nowhere;) {
        size_t end = at + 1;
        if (text.substr(at, 2) == "//") {
            blank(code, at, end = text.find('\n', at));
        } else if (text.substr(at, 2) == "/*") {
            blank(code, at, end = std::min(text.find("*/", at + 2), text.size()) + 2);
        } else if (text[at] == '"') {
            while (end < text.size() && text[end] != '"' && text[end] != '\n') {
                end += text[end] == '\\' ? 2 : 1;
            }
            blank(code, at + 1, end++);
        }
        at = end;
    }
    return code;
}

std::string without_main(std::string text) {
    const std::string code = bare_code(text);
    if (const std::optional<Definition> main = find_definition(code, "main")) {
        const auto [before, result] = split_off_name(std::string_view(code).substr(0, main->name));
        blank(text, result == "int" ? result.data() - code.data() : text.size(), main->end);
    }
    return text;
}

bool has_marks_of_c(std::string_view text) {
    const std::string code = bare_code(text);
    for (size_t end = code.find("f("); end != std::string::npos; end = code.find("f(", end + 1)) {
        size_t start = end;
        while (start > 0 && is_name_letter(code[start - 1])) {
            --start;
        }
        const std::string_view name = std::string_view(code).substr(start, end + 1 - start);
        if (name.size() > std::string_view("if").size() && name != "isinf" && name != "modf") {
            return true;
        }
    }
    return code.find("__") != std::string::npos;
}

bool declares_operands(std::string_view text) {
    return find_declaration(bare_code(text), 0).has_value();
}

Statements split_statements(const Source& source) {
    const std::string code = bare_code(source.text);
    Statements statements{.body = source.text};
    size_t end = 0;
    while (const auto found = find_declaration(code, end)) {
        const auto [start, is_output] = *found;
        const Place place = place_at(code, start);
        end = std::min(code.find(';', start), code.size() - 1) + 1;
        Declaration& declaration =
            statements.declarations.emplace_back(Declaration{.is_output = is_output, .line = place.line});
        const size_t first = code.find_first_of(spaces, start);
        for (const std::string_view part : split(std::string_view(code).substr(first, end - 1 - first), ',')) {
            const auto [type, name] = split_off_name(part);
            if (code[end - 1] != ';' || name.empty() || type.empty() != !declaration.names.empty() ||
                type.find_first_of("=*&[") != nowhere) {
                source.fail(place, "declare plain operands of one type, as in 'in float x, y;'");
            }
            declaration.type += type;
            declaration.names.emplace_back(name);
        }
        blank(statements.body, start, end);
    }
    for (size_t at = 0; (at = code.find("#include", at)) != nowhere; at = end) {
        end = code.find('\n', at);
        statements.includes += fmt::format("#line {}\n{}\n", place_at(code, at).line, source.text.substr(at, end - at));
        blank(statements.body, at, end);
    }
    return statements;
}

std::vector<std::string> parameter_names(std::string_view text, std::string_view function) {
    const std::string code = bare_code(text);
    const std::optional<Definition> definition =
        find_definition(code, split_off_name(function.substr(0, function.find('<'))).second);
    std::vector<std::string> names;
    if (definition) {
        const size_t first = definition->parameters + 1;
        for (const std::string_view part :
             split(std::string_view(code).substr(first, definition->end_of_parameters - 1 - first), ',')) {
            const auto [type, name] = split_off_name(part.substr(0, part.find('=')));
            names.emplace_back(type.empty() ? "" : name);
        }
    }
    return names;
}

}  // namespace assay::cuda_cpp
