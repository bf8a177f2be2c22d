#include "lang/cuda/ptxas.hpp"

#include <charconv>
#include <deque>
#include <filesystem>
#include <vector>
#include "lang/cuda/release.hpp"
#include "lang/source.hpp"
#include "lang/toolkit.hpp"
#include "support/cache.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/platform.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/worker_program.hpp"

namespace assay::cuda {

namespace {

/// A run of ptxas or nvlink on one file: the cubin, or else how it ended and what it said.
struct ToolRun {
    TemporaryFile source;
    ProcessResult result;
    std::string cubin;

    ToolRun(std::vector<std::string> command, const std::string& input, std::string_view suffix = "")
        : source(input, suffix) {
        constexpr size_t largest_cubin_bytes = size_t{256} << 20;
        const TemporaryFile output("");
        command.insert(command.end(), {"--disable-warnings", source.path(), "-o", output.path()});
        result = run_process(command);
        if (result.status == 0) {
            cubin = InputFile(output.path()).read_rest(largest_cubin_bytes);
        }
    }
};

std::string cubin_from(const std::vector<std::string>& command, const std::string& input,
                       std::string_view suffix = "") {
    ToolRun run(command, input, suffix);
    if (run.result.status < 0) {
        unsupported("{} {}", command.front(), describe_end(run.result.status));
    }
    if (run.result.status != 0) {
        // The linker ends a complaint with the name of our temporary file.
        throw_first_complaint(run.result.output.substr(0, run.result.output.find(" in '" + run.source.path())));
    }
    return std::move(run.cubin);
}

std::optional<std::string> find_usual(const std::string& name) {
    std::vector<std::string> folders = package_folders();
    for (std::string& folder : folders) {
        folder += "/bin";
    }
    const std::optional<std::string> found = find_program(name, folders);
    return found ? found : find_tool(name);
}

template <typename Make>
std::string cached(std::initializer_list<std::string_view> parts, const Make& make) {
    const Cache cache = Cache::from_environment();
    const std::string key = Cache::key(parts);
    std::optional<std::string> value = cache.find(key);
    if (!value) {
        cache.store(key, value.emplace(make()));
    }
    return std::move(*value);
}

}  // namespace

// A line of the log reads: ptxas application ptx input, line 21; error   : Arguments mismatch for instruction 'add'
void throw_first_complaint(std::string_view log) {
    for (const std::string_view line : split(log, '\n')) {
        const size_t severity = std::min(line.find("error "), line.find("fatal "));
        const size_t colon = line.find(": ", severity);
        if (colon == std::string_view::npos) {
            continue;
        }
        constexpr std::string_view marker = ", line ";
        int number = 0;
        if (const size_t at = line.find(marker); at < severity) {
            std::from_chars(line.data() + at + marker.size(), line.data() + line.size(), number);
        }
        const std::string_view message = trim(line.substr(colon + 1));
        const bool needs_other_gpu = message.find("target") != std::string_view::npos ||
                                     message.find("requires PTX ISA") != std::string_view::npos ||
                                     message.find("Unsupported .version") != std::string_view::npos;
        throw Error(needs_other_gpu ? ErrorKind::unsupported : ErrorKind::bad_input,
                    fmt::format("NVIDIA's compiler refuses this: {}; {}", message,
                                needs_other_gpu ? "it needs another GPU or driver" : "compare it with the PTX manual"),
                    number);
    }
    bad_input("NVIDIA's compiler refuses the module: {}", trim(log));
}

std::optional<Ptxas> Ptxas::find() {
    const std::string chosen = environment_variable("ASSAY_PTXAS");
    const std::optional<std::string> found = chosen.empty() ? find_usual("ptxas") : find_program(chosen);
    if (!found && !chosen.empty()) {
        unsupported("ASSAY_PTXAS names {}, which is not a program", in_quotes(chosen));
    }
    return found ? std::optional(Ptxas(*found)) : std::nullopt;
}

Ptxas::Ptxas(const std::string& path) : path_(std::filesystem::absolute(path)) {
    std::error_code ignored;
    const std::filesystem::path file = std::filesystem::canonical(path_, ignored);
    identity_ = fmt::format("{} {} {}", file.string(), std::filesystem::file_size(file, ignored),
                            std::filesystem::last_write_time(file, ignored).time_since_epoch().count());
    name_ = cached({identity_}, [this] {
        // It reads: Cuda compilation tools, release 13.0, V13.0.88
        const std::string said = run_process({path_, "--version"}).output;
        const size_t start = said.find(", V");
        const std::string version =
            start == std::string::npos ? "" : said.substr(start + 3, said.find('\n', start) - start - 3);
        if (!release_of(version)) {
            unsupported("{} does not give the version of a ptxas", in_quotes(path_));
        }
        return "ptxas " + version;
    });
}

std::string Ptxas::find_linker() const {
    std::error_code ignored;
    const std::string beside = std::filesystem::canonical(path_, ignored).replace_filename("nvlink");
    std::optional<std::string> found = find_program(beside);
    found = found ? found : find_usual("nvlink");
    if (!found) {
        unsupported("PTX needs NVIDIA's linker, nvlink, beside {} or on PATH; or run it as written with -d model:ptx",
                    path_);
    }
    return *found;
}

// A GPU's driver compiles for assay in these two steps too. In one, ptxas now and then emits other code.
std::string Ptxas::compile(const Module& module, bool with_lines) const {
    return cached({identity_, module.key(), with_lines ? "linked with lines" : "linked"}, [&] {
        std::vector<std::string> command = {path_, "--gpu-name=sm_90a", "--compile-only",
                                            fmt::format("-O{}", module.opt_level())};
        if (with_lines) {
            command.emplace_back("--generate-line-info");
        }
        const std::string object = cubin_from(command, module_source(module.code()).text);
        return cubin_from({find_linker(), "--arch=sm_90a"}, object, ".cubin");
    });
}

std::string Ptxas::assemble(const std::string& ptx, const std::vector<std::string>& options) const {
    std::vector<std::string> command = {path_, "--gpu-name=sm_90a"};
    command.insert(command.end(), options.begin(), options.end());
    return cached({identity_, ptx, fmt::format("{}", fmt::join(options, " "))},
                  [&] { return cubin_from(command, ptx); });
}

std::string Ptxas::link(const std::vector<std::string>& objects) const {
    std::vector<std::string> command = {find_linker(), "--arch=sm_90a"};
    std::deque<TemporaryFile> files;
    for (size_t index = 0; index + 1 < objects.size(); ++index) {
        command.push_back(files.emplace_back(objects[index], ".cubin").path());
    }
    return cubin_from(command, objects.back(), ".cubin");
}

std::string run_ptxas(const std::string& ptxas, const std::string& ptx, const std::string& target) {
    auto [source, result, cubin] = ToolRun({ptxas, "--gpu-name=" + target, "-O3"}, ptx);
    if (result.status == 0) {
        return std::move(cubin);
    }
    // It reads: ptxas FILE, line 21; error   : Arguments mismatch for instruction 'add'
    std::string_view complaint = std::string_view(result.output).substr(0, result.output.find('\n'));
    if (const size_t at = complaint.find(source.path() + ", "); at != std::string_view::npos) {
        complaint.remove_prefix(at + source.path().size() + 2);
    }
    const bool is_too_old = complaint.find("Unsupported .version") != std::string_view::npos ||
                            complaint.find("is not defined for option") != std::string_view::npos;
    throw Error(is_too_old || result.status < 0 ? ErrorKind::unsupported : ErrorKind::bad_input,
                fmt::format("{} cannot compile it for {}: {}", ptxas, printable(target),
                            result.status < 0 ? "it " + describe_end(result.status)
                                              : fmt::format("{}", fmt::join(words(complaint), " "))));
}

}  // namespace assay::cuda
