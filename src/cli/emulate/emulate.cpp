#include <unistd.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/child_program.hpp"
#include "cli/command.hpp"
#include "cli/emulate/libraries.hpp"
#include "cli/emulate/tally.hpp"
#include "cuda/log/log.hpp"
#include "io/json_writer.hpp"
#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

struct EmulateArguments {
    std::vector<std::string> program;
    std::string report;
};

/// The program owns the terminal's text, so the count of launches goes in its title, which is put back in the end.
class TitleProgress {
public:
    TitleProgress() = default;
    TitleProgress(const TitleProgress&) = delete;
    TitleProgress& operator=(const TitleProgress&) = delete;
    ~TitleProgress() {
        if (shown_ != 0) {
            write_all(STDERR_FILENO, restore_title);
        }
    }

    void show(uint64_t launches) {
        if (launches != shown_ && ::isatty(STDERR_FILENO) != 0) {
            write_all(STDERR_FILENO, fmt::format("{}\033]2;assay: launches so far: {}\a", shown_ == 0 ? save_title : "",
                                                 with_commas(launches)));
            shown_ = launches;
        }
    }

private:
    static constexpr std::string_view save_title = "\033[22;2t";
    static constexpr std::string_view restore_title = "\033[23;2t";

    uint64_t shown_ = 0;
};

int run_and_tally(const std::vector<std::string>& program, Tally& tally) {
    TitleProgress progress;
    const int status = run_program(program, [&] {
        tally.catch_up();
        progress.show(tally.launches());
    });
    tally.catch_up();
    return status;
}

int emulate_program(const EmulateArguments& arguments) {
    std::optional<OutputFile> report;
    if (!arguments.report.empty()) {
        report.emplace(arguments.report, FileKind::report);
    }
    const ScratchFolder folder;
    const std::string home = std::filesystem::absolute(folder.path());
    set_up_emulation(home);
    Tally tally(home + "/" + emulation::log_name);
    const int status = run_and_tally(arguments.program, tally);
    tally.tell_outcome();
    if (report) {
        Json whole = {{"schema_version", json_schema_version},
                      {"program", arguments.program},
                      {"program_status", status},
                      {"status", tally.status(status)}};
        whole.update(tally.report());
        report->commit(json_text(whole) + "\n");
    }
    return tally.status(status);
}

}  // namespace

Command emulate_command() {
    const auto arguments = std::make_shared<EmulateArguments>();
    return {
        .name = "emulate",
        .summary = "Run an unmodified CUDA, Triton or PyTorch program on the model, with an H100's bits",
        .examples = R"(  assay emulate -- pytest
  assay emulate -- sh -c 'nvcc -arch=sm_90 saxpy.cu && ./a.out'
  assay emulate --report report.json -- python train.py

The exit status is the program's, or 3 after a kernel's fault or hazard, or else 4 after anything that assay lacks.)",
        .options = {{"program", "PROGRAM...", "The command, after --", &arguments->program, {}, true},
                    {"--report", "FILE", "Write the kernels, their launches, time and verification as JSON",
                     &arguments->report}},
        .run = [arguments] { return end_like(emulate_program(*arguments)); },
    };
}

}  // namespace assay::cli
