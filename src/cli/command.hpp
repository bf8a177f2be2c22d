#pragma once

// A command describes its options as data, so that only parser.cpp has to compile the option library.

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace assay::cli {

struct Option {
    using Target = std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*>;

    std::string names;  ///< Such as "-d,--device", or a word for a positional argument.
    std::string value_name;
    std::string help;
    Target target;
    std::vector<std::string> choices;
    bool required = false;
};

struct Command {
    std::string name;
    std::string summary;
    std::string examples;
    std::vector<Option> options;

    /// Returns the exit code. It owns what the options point to.
    std::function<int()> run;

    void add(const std::vector<Option>& more) { options.insert(options.end(), more.begin(), more.end()); }
};

Command devices_command();
Command run_command();
Command diff_command();
Command record_command();
Command check_command();
Command merge_command();
Command mma_command();
Command time_command();
Command oracle_command();
Command serve_command();
Command capture_command();
Command replay_command();
Command compare_command();
Command inspect_command();
Command screen_command();
Command completion_command();

std::vector<Command> all_commands();

/// Sets the options from words such as "--opt=0". Throws an Error for bad usage.
void parse_options(const std::vector<Option>& options, std::vector<std::string> words);

/// Parses the command line and runs one of the commands. Throws an Error for bad usage.
int dispatch(const std::vector<Command>& commands, int argc, char** argv);

/// For a command whose outputs replace only files of their own kind.
Option force_option(bool& force);

/// The format that was asked for, else the one that the output file's name ends in, else "table".
std::string choose_format(const std::string& asked, const std::string& path, const std::vector<std::string>& known);

}  // namespace assay::cli
