#include <cstdio>
#include <filesystem>

#include "backend/devices.hpp"
#include "cli/device_arguments.hpp"
#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "isa/spirv/files.hpp"
#include "probe/json.hpp"
#include "replay/module_file.hpp"
#include "report/origin.hpp"
#include "report/replay_report.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

using replay::Verdict;

struct ReplayArguments {
    std::string folder;
    std::string fixture_folder;
    replay::ReplayOptions replay;
    std::optional<std::string> iterations;
    std::string batch = "1";
    std::string timing;
    std::string device;
    std::string timeout = "10";
    std::string hip_root;
    std::string format;
    bool quiet = false;

    [[nodiscard]] replay::ReplayOptions options() const {
        replay::ReplayOptions result = replay;
        if (iterations) {
            result.iterations = parse_count("--iterations", *iterations, 1, 10000);
        }
        result.benchmark_batch = parse_count("--benchmark-batch", batch, 1, 256);
        result.times_each_launch = timing == "dispatch";
        result.timeout = parse_timeout(timeout);
        return result;
    }
};

std::unique_ptr<replay::Stage> open_stage(const std::string& name, const std::string& module) {
    const Isa other_language = spirv::read_shader(module) ? Isa::spirv : Isa::ptx;
    const std::string amd_target = replay::amd_target_of(module);
    std::unique_ptr<Backend> backend =
        open_local_backend_for(amd_target.empty() ? other_language : Isa::amdgpu, name, amd_target);
    return backend ? replay::make_stage(std::move(backend)) : replay::make_stage(open_device(name));
}

void tell_origin(const replay::Fixture& fixture, const replay::ReplayReport& report) {
    std::string text = fmt::format("{}; {}, code {:.12}; {}", describe(report.device), report.module,
                                   report.module_sha256, counted(report.iterations, "iteration"));
    if (fixture.is_capture) {
        text += report.relocated == 0 ? "; at the program's addresses"
                                      : fmt::format("; {} relocated", counted(report.relocated, "allocation"));
    }
    tell("origin", text + (report.verification ? fmt::format("; verification: {}", name(*report.verification)) : ""));
}

class ReplayCommand {
public:
    explicit ReplayCommand(const ReplayArguments& arguments) : arguments_(arguments) {}

    int run() {
        if (arguments_.folder.empty() == arguments_.fixture_folder.empty()) {
            bad_input("name one folder, as DIR or with --fixture-dir");
        }
        replay::ReplayOptions options = arguments_.options();
        const std::vector<std::string> folders = replay::fixtures_in(arguments_.folder + arguments_.fixture_folder);
        for (const std::string& folder : folders) {
            if (folders.size() > 1 && !arguments_.replay.output_folder.empty()) {
                options.output_folder = arguments_.replay.output_folder / std::filesystem::path(folder).filename();
            }
            replay_or_refuse(folder, options);
        }
        if (wants_json_) {
            write_file("-", json_text({{"schema_version", json_schema_version}, {"replays", results_}}) + "\n");
        }
        return any_differs_ ? 1 : (any_is_unsupported_ ? static_cast<int>(ErrorKind::unsupported) : 0);
    }

private:
    /// A capture that cannot run here has a verdict of its own, and the others go on.
    void replay_or_refuse(const std::string& folder, const replay::ReplayOptions& options) {
        try {
            replay_one(folder, options);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported || !replay::is_capture(folder)) {
                throw;
            }
            any_is_unsupported_ = true;
            results_.push_back(
                {{"fixture", folder}, {"verdict", verdict_key(Verdict::unsupported)}, {"reason", error.what()}});
            write_file("-", wants_json_ ? "" : folder + ": unsupported\n");
            tell("assay", error.what());
        }
    }

    void replay_one(const std::string& folder, const replay::ReplayOptions& options) {
        const replay::Fixture fixture = replay::read_fixture(folder);
        const replay::ReplayReport report =
            replay::replay(fixture, *open_stage(arguments_.device, options.module), options);
        any_differs_ |= report.verdict == Verdict::differs || report.verdict == Verdict::unstable;
        any_is_unsupported_ |= report.verdict == Verdict::unsupported;
        results_.push_back(replay_as_json(fixture, report));
        write_file("-", wants_json_ ? "" : replay_as_text(fixture, report));
        warn(report.warnings);
        if (!report.samples.empty() && !report.device.is_hardware) {
            warn({"these times are a model's, and say nothing of a GPU"});
        }
        if (!arguments_.quiet) {
            tell_origin(fixture, report);
        }
    }

    const ReplayArguments& arguments_;
    const bool wants_json_ = arguments_.format == "json";
    Json results_ = Json::array();
    bool any_differs_ = false;
    bool any_is_unsupported_ = false;
};

/// Scripts that were written for d4r look for its words.
int run(const ReplayArguments& arguments) {
    try {
        return ReplayCommand(arguments).run();
    } catch (const Error& error) {
        std::fprintf(stderr, "FAIL NATIVE_REPLAY %s\n", error.what());
        return static_cast<int>(error.kind());
    }
}

}  // namespace

Command replay_command() {
    const auto arguments = std::make_shared<ReplayArguments>();
    replay::ReplayOptions& replay = arguments->replay;
    return {
        .name = "replay",
        .summary = "Run a captured launch, or a plain fixture, alone",
        .examples = R"(  assay replay captures
  assay replay captures/000012-softmax -d model
  assay replay captures/000012-softmax --module rewrite.ptx --output-dir mine
  assay replay captures/000012-softmax --benchmark-module rewrite.ptx
  assay replay --fixture-dir fixture --module kernel.ptx --output-dir out --iterations 1)",
        .options = {{"folder", "DIR", "A capture, a folder of captures, or a plain fixture", &arguments->folder},
                    {"--fixture-dir", "DIR", "The same", &arguments->fixture_folder},
                    {"--module", "FILE",
                     "PTX, a cubin, a fatbin, or an AMD code object or bundle (default: the folder's own)",
                     &replay.module},
                    {"--kernel", "NAME", "The module's kernel (default: the fixture's)", &replay.kernel},
                    {"--output-dir", "DIR", "Write each allocation there afterwards, as alloc-ID.bin",
                     &replay.output_folder},
                    {"--iterations", "N", "Runs, or timed pairs, up to 10000 (default 32, and 2 for a capture)",
                     &arguments->iterations},
                    {"--benchmark-module", "FILE", "Time this module against the first", &replay.benchmark_module},
                    {"--benchmark-batch", "N", "Launches in each sample, up to 256 (default 1)", &arguments->batch},
                    {"--benchmark-timing",
                     "",
                     "Time a whole batch (default), or each launch",
                     &arguments->timing,
                     {"events", "dispatch"}},
                    device_option(arguments->device),
                    timeout_option(arguments->timeout),
                    {"--hip-root", "DIR", "Accepted for d4r's scripts, and not used", &arguments->hip_root},
                    {"--format", "", "How to print the outcome (default table)", &arguments->format, {"table", "json"}},
                    {"-q,--quiet", "", "Print no origin", &arguments->quiet}},
        .run = [arguments] { return run(*arguments); },
    };
}

}  // namespace assay::cli
