#include <algorithm>

#include "cli/diff_output.hpp"
#include "frontend/terminal.hpp"
#include "jobs/recording/merge.hpp"
#include "report/check_report.hpp"
#include "report/diff_parts.hpp"
#include "support/compression.hpp"
#include "support/fail.hpp"

namespace assay::cli {
namespace {

struct MergeArguments {
    std::vector<std::string> parts;
    DiffOutputArguments output;
};

bool is_recording(const std::string& path) {
    constexpr std::string_view plain_start = R"({"format":"assay-recording")";
    InputFile file(path);
    return is_zstd(file.peek(plain_start.size())) || file.peek(plain_start.size()) == plain_start;
}

int merge_recorded(const MergeArguments& arguments) {
    const std::string& path = arguments.output.output;
    if (path == "-" || !(arguments.output.emit + arguments.output.plot).empty()) {
        bad_input("recordings are joined into a file; name it with -o, and drop any --emit and --plot");
    }
    const RecordResult result{merge_recordings(arguments.parts)};
    OutputFile file(path, FileKind::recording, true);
    file.write(encode_recording(result.recording));
    file.flush_to_disk();
    arguments.output.force ? file.commit() : file.commit_as_new();
    write_file("-", (arguments.output.format == "json" ? record_as_json : record_as_text)(result, path));
    return 0;
}

int run_merge(const MergeArguments& arguments) {
    if (std::ranges::count(arguments.parts, "-") != 0) {
        bad_input("standard input cannot be a part; each is read twice, so name its file");
    }
    if (is_recording(arguments.parts.front())) {
        return merge_recorded(arguments);
    }
    const DiffDocument document = merge_diff_parts(arguments.parts);
    warn(document.findings.report.warnings);
    return DiffOutput(arguments.output).write(document);
}

}  // namespace

Command merge_command() {
    const auto arguments = std::make_shared<MergeArguments>();
    Command command{
        .name = "merge",
        .summary = "Join the shards of a diff or a recording into what one run would have given",
        .examples = R"(  parallel assay diff @a.ptx @b.ptx --all --shard {}/4 -o part{}.json ::: 1 2 3 4
  assay merge part?.json
  assay merge part?.recording -o whole.recording)",
        .options = {{"PARTS", "FILE", "What each shard wrote, in any order", &arguments->parts, {}, true}},
        .run = [arguments] { return run_merge(*arguments); },
    };
    command.options = command.options + arguments->output.options();
    return command;
}

}  // namespace assay::cli
