#include "lang/modules.hpp"
#include "lang/ptx/lexer.hpp"
#include "runtime/launch.hpp"

namespace assay {
namespace {

/// Adds each variable whose initial value names anything but a `captured` variable. It reads only tokens, as a GPU
/// takes PTX that our parser does not.
void add_from_ptx(const std::string& code, const VariableNames& captured, VariableNames& own) {
    const Source source = module_source(code);
    std::string_view variable;
    bool is_initial_value = false;
    for (ptx::Lexer lexer(source); lexer.peek().kind != ptx::Token::Kind::end;) {
        const ptx::Token token = lexer.take();
        if (token.text == "=" || token.text == ";") {
            is_initial_value = token.text == "=";
        } else if (token.is_name() && !is_initial_value) {
            variable = token.text;
        } else if (token.is_name() && token.text != "generic" && !captured.contains(token.text)) {
            own.emplace(variable);
        }
    }
}

}  // namespace

VariableNames function_tables(const VariableNames& captured, const std::string& code) {
    constexpr std::string_view vtable_prefix = "_ZTV";
    VariableNames own;
    for (const std::string& variable : captured) {
        if (variable.starts_with(vtable_prefix)) {
            own.insert(variable);
        }
    }
    if (!captured.empty() && !is_elf(code)) {
        add_from_ptx(code, captured, own);
    }
    return own;
}

}  // namespace assay
