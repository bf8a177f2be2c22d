#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

constexpr std::string_view overview = R"(Examples:
  assay run 'div.full.f32 q, a, b' a=66 b=33
  assay diff 'rcp.approx.ftz.f32 d, a' 'rcp.rn.f32 d, a' --all
  assay run --help

Exit codes: 0 done or same, 1 different, 2 bad usage or input, 3 the kernel faulted or timed out,
4 a device, tool or instruction is missing.)";

CLI::Option* add(CLI::App& app, const Option& option, bool* target) {
    return app.add_flag(option.names, *target, option.help);
}

CLI::Option* add(CLI::App& app, const Option& option, std::string* target) {
    return app.add_option(option.names, *target, option.help);
}

CLI::Option* add(CLI::App& app, const Option& option, std::optional<std::string>* target) {
    const auto set = [target](const std::string& value) { *target = value; };
    return app.add_option_function<std::string>(option.names, set, option.help);
}

CLI::Option* add(CLI::App& app, const Option& option, const Option::Setter& set) {
    if (option.is_switch()) {
        return app.add_flag_function(
            option.names, [set](int64_t count) { set(count > 0 ? "1" : "0"); }, option.help);
    }
    return app.add_option_function<std::string>(option.names, set, option.help);
}

/// A flag takes one value each time.
CLI::Option* add(CLI::App& app, const Option& option, std::vector<std::string>* target) {
    CLI::Option* added = app.add_option(option.names, *target, option.help);
    return option.names.starts_with('-') ? added->allow_extra_args(false) : added;
}

void describe(CLI::App& app, const std::vector<Option>& options) {
    for (const Option& option : options) {
        CLI::Option* added = std::visit([&](const auto& target) { return add(app, option, target); }, option.target);
        added->required(option.required);
        if (!option.choices.empty()) {
            added->check(CLI::IsMember(option.choices).description(""));
        }
        added->type_name(option.choices.empty() ? option.value_name
                                                : fmt::format("{}", fmt::join(option.choices, "|")));
    }
}

}  // namespace

int dispatch(const std::vector<Command>& commands, int argc, char** argv) {
    CLI::App app("Asks a GPU what it really does, to the bit.", "assay");
    app.footer(std::string(overview));
    app.set_version_flag("--version", "assay " ASSAY_VERSION);
    app.require_subcommand(1);

    const std::string_view first = argc > 1 ? argv[1] : "";
    const Command* chosen = nullptr;
    std::vector<std::string> names;
    for (const Command& command : commands) {
        CLI::App* added = app.add_subcommand(command.name, command.summary);
        names.push_back(command.name);
        if (command.name == first) {
            chosen = &command;
            added->footer("Examples:\n" + command.examples);
            describe(*added, command.options);
        }
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        if (chosen != nullptr) {
            bad_input("{}; see 'assay {} --help'", error.what(), chosen->name);
        }
    }
    if (chosen == nullptr) {
        bad_input("{}; start with one of: {} (see 'assay --help')",
                  first.empty() ? "no command was given" : in_quotes(first) + " is not a command",
                  fmt::join(names, ", "));
    }
    return chosen->run();
}

}  // namespace assay::cli
