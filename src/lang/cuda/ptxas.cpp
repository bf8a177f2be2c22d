#include "lang/cuda/ptxas.hpp"

#include <charconv>
#include <filesystem>
#include "lang/source.hpp"
#include "lang/toolkit.hpp"
#include "support/cache.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::cuda {

namespace {

/// The cubin, or else how it ended and what it said.
struct PtxasRun {
    TemporaryFile source;
    ProcessResult result;
    std::string cubin;

    PtxasRun(const std::string& ptxas, const std::string& ptx, const std::string& target, int opt_level) : source(ptx) {
        constexpr size_t largest_cubin_bytes = size_t{256} << 20;
        const TemporaryFile output("");
        result = run_process({ptxas, "--disable-warnings", "--gpu-name=" + target, fmt::format("-O{}", opt_level),
                              source.path(), "-o", output.path()});
        if (result.status == 0) {
            cubin = InputFile(output.path()).read_rest(largest_cubin_bytes);
        }
    }
};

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

Ptxas::Ptxas() {
    const char* const chosen = std::getenv("ASSAY_PTXAS");
    const std::optional<std::string> found = chosen != nullptr ? chosen : find_tool("ptxas");
    std::error_code failure;
    const std::filesystem::path file = std::filesystem::canonical(found.value_or(""), failure);
    if (failure) {
        unsupported(
            "{}; get it with 'pip install nvidia-cuda-nvcc==13.0.88' and set ASSAY_PTXAS to its path, or run PTX as "
            "written with -d model:ptx",
            chosen != nullptr ? fmt::format("ASSAY_PTXAS names {}, which is not there", in_quotes(chosen))
                              : "it needs NVIDIA's compiler, ptxas");
    }
    path_ = *found;
    identity_ = fmt::format("{} {} {}", file.string(), std::filesystem::file_size(file, failure),
                            std::filesystem::last_write_time(file, failure).time_since_epoch().count());
    name_ = cached({identity_}, [this] {
        // It reads: Cuda compilation tools, release 13.0, V13.0.88
        const std::string said = run_process({path_, "--version"}).output;
        const size_t start = said.find(", V");
        if (start == std::string::npos) {
            unsupported("{} does not give the version of a ptxas", in_quotes(path_));
        }
        return "ptxas " + said.substr(start + 3, said.find('\n', start) - start - 3);
    });
}

std::string Ptxas::compile(const Module& module) const {
    return cached({identity_, module.key()}, [&] {
        PtxasRun run(path_, module_source(module.code()).text, "sm_90a", module.opt_level());
        if (run.result.status < 0) {
            unsupported("{} {}", name_, describe_end(run.result.status));
        }
        if (run.result.status != 0) {
            throw_first_complaint(run.result.output);
        }
        return std::move(run.cubin);
    });
}

std::string run_ptxas(const std::string& ptxas, const std::string& ptx, const std::string& target) {
    auto [source, result, cubin] = PtxasRun(ptxas, ptx, target, Module::highest_opt_level);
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
