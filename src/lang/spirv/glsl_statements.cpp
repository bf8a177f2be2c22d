// Sorts a GLSL snippet into declarations of operands, globals and statements.

#include <algorithm>

#include "lang/spirv/glsl_writer.hpp"
#include "support/text.hpp"

namespace assay::spirv {
namespace {

/// Lines stay.
void blank(std::string& text, size_t first, size_t end) {
    std::replace_if(
        text.begin() + first, text.begin() + end, [](char letter) { return letter != '\n'; }, ' ');
}

std::string without_comments(std::string text) {
    for (size_t at = 0; (at = text.find('/', at)) != std::string::npos; ++at) {
        const bool is_block = text[at + 1] == '*';
        if (is_block || text[at + 1] == '/') {
            const size_t end = is_block ? text.find("*/", at + 2) : text.find('\n', at);
            blank(text, at, end == std::string::npos ? text.size() : end + (is_block ? 2 : 0));
        }
    }
    return text;
}

class Sorter {
public:
    explicit Sorter(ParsedSnippet& snippet) : snippet_(snippet), text_(without_comments(snippet.source.text)) {}

    /// All up to the last function is global, and so are directives and shared variables before the first statement.
    void run() {
        std::vector<std::pair<size_t, size_t>> items;
        size_t global_items = 0;
        for (size_t first = 0; (first = text_.find_first_not_of(" \t\r\n", first)) != std::string::npos;) {
            const size_t end = end_of_item(first);
            const std::string_view item = std::string_view(text_).substr(first, end - first);
            const std::string_view word = item.substr(0, std::ranges::find_if_not(item, is_name_letter) - item.begin());
            if (word == "in" || word == "out" || word == "inout") {
                declare(item.substr(word.size()), word != "out", word != "in", first);
                blank(text_, first, end);
            } else {
                const bool is_leading = global_items == items.size() && (item.starts_with('#') || word == "shared");
                items.emplace_back(first, end);
                global_items = note_function(item) || is_leading ? items.size() : global_items;
            }
            first = end;
        }
        const size_t split_at = global_items == 0 ? 0 : items[global_items - 1].second;
        snippet_.has_other_globals = global_items != snippet_.functions.size();
        snippet_.globals = text_.substr(0, split_at);
        blank(text_, 0, split_at);
        snippet_.body = text_;
    }

private:
    /// A directive's line, or up to a semicolon or closing brace outside all brackets.
    [[nodiscard]] size_t end_of_item(size_t first) const {
        int depth = 0;
        for (size_t at = first; at < text_.size(); ++at) {
            const char letter = text_[at];
            depth += letter == '{' || letter == '(' ? 1 : (letter == '}' || letter == ')' ? -1 : 0);
            if (text_[first] == '#' ? letter == '\n' && text_[at - 1] != '\\'
                                    : depth <= 0 && (letter == ';' || letter == '}')) {
                return at + 1;
            }
        }
        return text_.size();
    }

    /// A type, a name, parameters and a block.
    bool note_function(std::string_view item) {
        const std::vector<std::string_view> head = words(item.substr(0, item.find('(')));
        const auto is_name = [](std::string_view word) {
            return std::ranges::all_of(word, is_name_letter) && word != "else" && word != "do";
        };
        const bool is_function = item.ends_with('}') && head.size() >= 2 && std::ranges::all_of(head, is_name);
        if (is_function) {
            snippet_.functions.emplace_back(head.back());
        }
        return is_function;
    }

    void declare(std::string_view rest, bool is_input, bool is_output, size_t offset) {
        const size_t line_start = text_.rfind('\n', offset) + 1;
        const Place place{static_cast<int>(std::count(text_.begin(), text_.begin() + offset, '\n')) + 1,
                          static_cast<int>(offset - line_start) + 1};
        rest = trim(rest.substr(0, rest.find(';')));
        const std::string_view type_name = rest.substr(0, rest.find_first_of(" \t\r\n"));
        const GlslType* const type = find_glsl_type(type_name);
        if (type == nullptr) {
            snippet_.source.fail(place, fmt::format("an operand cannot be a {}; use float, double, float16_t, f16vec2, "
                                                    "bool, int, uint or int8_t to uint64_t",
                                                    in_quotes(type_name)));
        }
        for (const std::string& name : comma_list(rest.substr(type_name.size()))) {
            const auto is_same = [&](const ParsedSnippet::Variable& other) { return other.column.name == name; };
            if (!std::ranges::all_of(name, is_name_letter) || std::ranges::any_of(snippet_.variables, is_same)) {
                snippet_.source.fail(
                    place, fmt::format("{} is no plain name, or is declared twice; inout makes an operand both",
                                       in_quotes(name)));
            }
            snippet_.variables.push_back({{name, type->type}, std::string(type_name), is_input, is_output});
        }
    }

    ParsedSnippet& snippet_;
    std::string text_;
};

}  // namespace

void read_statements(ParsedSnippet& snippet) {
    Sorter(snippet).run();
    if (snippet.variables.empty()) {
        snippet.source.fail({1, 1},
                            "a GLSL snippet declares its operands, as in: in float a, b; out float d; d = a + b;");
    }
    const std::string all = snippet.globals + snippet.body;
    for (const std::string_view mark :
         {"gl_", "subgroup", "shared", "arrier", "atomic", "clock", "Invocation", "ballot", "buffer", "spirv_", "##"}) {
        snippet.is_per_thread &= all.find(mark) == std::string::npos;
    }
}

}  // namespace assay::spirv
