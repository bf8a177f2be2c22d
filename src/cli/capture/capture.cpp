
#include <filesystem>

#include "capture/cupti.hpp"
#include "capture/settings.hpp"
#include "cli/capture/injected_library.hpp"
#include "cli/capture/report.hpp"
#include "cli/child_program.hpp"
#include "cli/command.hpp"
#include "fixtures/capture_format.hpp"
#include "frontend/terminal.hpp"
#include "io/settings.hpp"
#include "support/fail.hpp"
#include "support/pattern.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

struct CaptureArguments {
    std::vector<std::string> program;
    std::string kernel;
    std::string skip = "0";
    std::optional<std::string> limit;
    std::string output;
    bool lists = false;
    bool force = false;
    std::string format;
};

/// Only the files of captures are ever removed from it.
std::string prepare_folder(const std::string& folder, bool force) {
    std::error_code failure;
    if (fs::create_directories(folder, failure)) {
        fs::permissions(folder, fs::perms::owner_all, failure);
    }
    if (failure || ::access(folder.c_str(), W_OK) != 0) {
        bad_input("cannot write in the folder {}: {}", folder, failure ? failure.message() : system_reason());
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        if (!replay::is_capture(entry.path()) && !replay::is_unfinished_capture(entry.path())) {
            continue;
        }
        if (!force) {
            bad_input("{} has a capture already; choose another folder, or pass --force to replace its captures",
                      folder);
        }
        for (const char* name : replay::capture_file::all) {
            fs::remove(entry.path() / name, failure);
        }
        fs::remove(entry.path(), failure);  // It stays if the user put more in it.
    }
    return fs::absolute(folder);
}

/// Returns whether the command did what it was asked.
bool tell_outcome(const CaptureLog& log, const CaptureArguments& arguments) {
    warn(log.warnings);
    for (const std::string& folder : log.captures) {
        tell("captured", folder);
    }
    if (!log.captures.empty()) {
        tell("note", fmt::format("this took {} of the program's memory, and its code. Whatever else lay in the same "
                                 "allocations is among them, so only you can read a capture's folder",
                                 counted(log.captured_bytes, "byte")));
    } else if (!log.has_started) {
        tell("assay", "nothing was captured: the program did not start NVIDIA's driver");
        try {
            capture::Cupti::load();
        } catch (const Error& error) {
            warn({error.what()});
        }
    } else if (!arguments.lists) {
        tell("assay", log.warnings.empty() ? "nothing was captured: no launch was selected; --list shows them"
                                           : "nothing was captured");
    }
    return arguments.lists ? log.has_started : !log.captures.empty();
}

int capture_program(const CaptureArguments& arguments) {
    if (arguments.lists == !arguments.output.empty()) {
        bad_input("give either -o DIR for the captures, or --list");
    }
    if (arguments.force && !find_program(arguments.program.front())) {
        unsupported("cannot start {}: there is no such program", arguments.program.front());
    }
    const KernelPattern checked(arguments.kernel);
    const TemporaryFile log_file("");
    const TemporaryFile library(injected_library());
    capture::Settings settings{.kernel_pattern = arguments.kernel,
                               .skip = parse_count("--skip", arguments.skip, 0, UINT64_MAX),
                               .limit = arguments.lists ? UINT64_MAX : 1,
                               .log = fs::absolute(log_file.path())};
    settings.limit = arguments.limit ? parse_count("--limit", *arguments.limit, 1, UINT64_MAX) : settings.limit;
    settings.folder = arguments.lists ? "" : prepare_folder(arguments.output, arguments.force);
    settings.put_in_environment();
    ::setenv("CUDA_INJECTION64_PATH", fs::absolute(library.path()).c_str(), 1);

    const int status = run_program(arguments.program);
    OutputFile out("-");
    const bool is_done = tell_outcome(report_capture(log_file.path(), arguments.format == "json", out), arguments);
    return status == 0 && !is_done ? static_cast<int>(ErrorKind::unsupported) : status;
}

}  // namespace

Command capture_command() {
    const auto arguments = std::make_shared<CaptureArguments>();
    return {
        .name = "capture",
        .summary = "Take launches out of an unmodified CUDA program, with their data and results",
        .examples = R"(  assay capture --list -- python train.py
  assay capture --kernel softmax --skip 2 -o captures -- python train.py
  assay replay captures

A capture holds the program's data and code. The exit status is the program's, or 4 if that is 0 and nothing was captured.)",
        .options =
            {{"program", "PROGRAM...", "The command, after --", &arguments->program, {}, true},
             {"--kernel", "REGEX", "Only kernels whose name has this POSIX extended pattern", &arguments->kernel},
             {"--skip", "N", "Pass over the first N of those launches (default 0)", &arguments->skip},
             {"--limit", "N", "Take at most N in each process (default 1, and all for --list)", &arguments->limit},
             {"-o,--output", "DIR", "The folder in which each capture gets its own", &arguments->output},
             {"--list", "", "List the launches instead, once the program has ended", &arguments->lists},
             {"--force", "", "Replace the captures that the folder has", &arguments->force},
             {"--format", "", "How to print the outcome (default table)", &arguments->format, {"table", "json"}}},
        .run = [arguments] { return end_like(capture_program(*arguments)); },
    };
}

}  // namespace assay::cli
