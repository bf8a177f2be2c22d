#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "lang/language.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

/// Empty for a positional argument.
std::vector<std::string> flags_of(const Option& option) {
    return option.names.starts_with('-') ? comma_list(option.names) : std::vector<std::string>();
}

/// Empty where a file's name is the best guess.
std::string values_of(const Option& option) {
    if (option.value_name == "DEVICE") {
        return "cuda hsa vulkan model";
    }
    return option.value_name == "ISA" ? fmt::format("{}", fmt::join(language_names(), " "))
                                      : fmt::format("{}", fmt::join(option.choices, " "));
}

/// A function for bash and zsh alike. From the command, the word before and the word so far, it sets `offers`.
std::string offers_function(const std::vector<Command>& commands) {
    std::string names;
    std::string values;
    std::string flags;
    for (const Command& command : commands) {
        names += command.name + " ";
        std::string own = "--help";
        for (const Option& option : command.options) {
            for (const std::string& flag : flags_of(option)) {
                own += " " + flag;
                if (const std::string choices = values_of(option); !choices.empty()) {
                    values += fmt::format("    '{} {} '*) offers='{}' ;;\n", command.name, flag, choices);
                }
            }
        }
        flags += fmt::format("    '{} '*' -'*) offers='{}' ;;\n", command.name, own);
    }
    return fmt::format(R"(_assay_offers() {{
    case "$1 $2 $3" in
    ' '*) offers='{}--help --version' ;;
{}{}    esac
}}
)",
                       names, values, flags);
}

std::string for_bash(const std::vector<Command>& commands) {
    return offers_function(commands) + R"sh(_assay() {
    local offers= command= word=${COMP_WORDS[COMP_CWORD]}
    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}
    _assay_offers "$command" "${COMP_WORDS[COMP_CWORD - 1]}" "$word"
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word")
}
complete -o default -F _assay assay
)sh";
}

std::string for_zsh(const std::vector<Command>& commands) {
    return "#compdef assay\n" + offers_function(commands) + R"sh(_assay() {
    local offers= command=
    ((CURRENT > 2)) && command=$words[2]
    _assay_offers "$command" "$words[CURRENT-1]" "$words[CURRENT]"
    if [[ -n $offers ]]; then compadd -- ${=offers}; else _files; fi
}
if [[ $funcstack[1] == _assay ]]; then _assay "$@"; else compdef _assay assay; fi
)sh";
}

std::string for_fish(const std::vector<Command>& commands) {
    std::string text;
    for (const Command& command : commands) {
        text += fmt::format("complete -c assay -f -n __fish_use_subcommand -a {} -d {}\n", command.name,
                            shell_word(command.summary));
        for (const Option& option : command.options) {
            std::string line;
            for (const std::string& flag : flags_of(option)) {
                line += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
            }
            if (line.empty()) {
                continue;
            }
            if (!option.is_switch()) {
                line += values_of(option).empty() ? " -r" : " -x -a " + shell_word(values_of(option));
            }
            text += fmt::format("complete -c assay -n '__fish_seen_subcommand_from {}'{} -d {}\n", command.name, line,
                                shell_word(option.help));
        }
    }
    return text;
}

}  // namespace

Command completion_command() {
    const auto shell = std::make_shared<std::string>();
    return {
        .name = "completion",
        .summary = "Print a script that completes commands and flags in your shell",
        .examples =
            "  source <(assay completion bash)\n  assay completion fish > ~/.config/fish/completions/assay.fish",
        .options = {{"SHELL", "", "The shell", shell.get(), {"bash", "zsh", "fish"}, true}},
        .run =
            [shell] {
                write_file("-", (*shell == "bash" ? for_bash : (*shell == "zsh" ? for_zsh : for_fish))(all_commands()));
                return 0;
            },
    };
}

}  // namespace assay::cli
