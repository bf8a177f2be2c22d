#pragma once

// A command describes its options as data, so that only parser.cpp has to compile the option library.

#include <functional>
#include <string>
#include <vector>

#include "frontend/option.hpp"
#include "frontend/terminal.hpp"

namespace assay {
struct SuiteRequest;
}

namespace assay::cli {

using namespace frontend;

struct Command {
    std::string name;
    std::string summary;
    std::string examples;
    Options options;

    /// Returns the exit code. It owns what the options point to.
    std::function<int()> run;
};

Command devices_command();
Command run_command();
Command diff_command();
Command accuracy_command();
Command record_command();
Command check_command();
Command merge_command();
Command mma_command();
Command launch_command();
Command hunt_command();
Command time_command();
Command oracle_command();
Command serve_command();
Command capture_command();
Command emulate_command();
Command replay_command();
Command compare_command();
Command inspect_command();
Command screen_command();
Command completion_command();

std::vector<Command> all_commands();

/// Parses the command line and runs one of the commands. Throws an Error for bad usage.
int dispatch(const std::vector<Command>& commands, int argc, char** argv);

/// How a command prints its outcome: as a table, or as JSON.
Option format_option(std::string help, std::string& format);

/// What `record` and `check` share.
Options suite_options(SuiteRequest& request, std::string& format, bool& quiet);

/// The format that was asked for, else the one that the output file's name ends in, else "table".
std::string choose_format(const std::string& asked, const std::string& path, const std::vector<std::string>& known);

}  // namespace assay::cli
