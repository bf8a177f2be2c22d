#include "assay/cuda_source.hpp"

#include <algorithm>
#include <mutex>

#include "lang/cuda/headers.hpp"
#include "lang/cuda/nvrtc.hpp"
#include "runtime/wire.hpp"
#include "support/cache.hpp"
#include "support/fail.hpp"
#include "support/recent.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

using cuda::Nvrtc;

class Program {
public:
    Program(const std::string& source, const std::string& name) {
        std::vector<const char*> names;
        std::vector<const char*> texts;
        for (const cuda::StandInHeader& header : cuda::stand_in_headers()) {
            names.push_back(header.name);
            texts.push_back(header.text);
        }
        if (nvrtc_.nvrtcCreateProgram(&program_, source.c_str(), name.c_str(), static_cast<int>(names.size()),
                                      texts.data(), names.data()) != 0) {
            unsupported("NVRTC could not start on {}", name);
        }
    }
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program() { nvrtc_.nvrtcDestroyProgram(&program_); }

    /// The code, then each kernel's symbol, as texts of the wire format.
    std::string compile(const std::vector<std::string>& kernels, const std::vector<std::string>& flags, bool to_cubin) {
        for (const std::string& kernel : kernels) {
            nvrtc_.nvrtcAddNameExpression(program_, kernel.c_str());
        }
        std::vector<const char*> words(flags.size());
        std::ranges::transform(flags, words.begin(), &std::string::c_str);
        if (nvrtc_.nvrtcCompileProgram(program_, static_cast<int>(words.size()), words.data()) != 0) {
            const std::string log = text(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
            bad_input("NVRTC refuses the source:\n{}", trim(std::string_view(log).substr(0, log.find('\0'))));
        }
        WireWriter result;
        result.put_text(to_cubin ? text(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN)
                                 : text(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX));
        for (const std::string& kernel : kernels) {
            const char* symbol = "";
            nvrtc_.nvrtcGetLoweredName(program_, kernel.c_str(), &symbol);
            result.put_text(symbol);
        }
        return result.bytes();
    }

private:
    std::string text(int (*get_size)(_nvrtcProgram*, size_t*), int (*get)(_nvrtcProgram*, char*)) const {
        size_t size = 0;
        get_size(program_, &size);
        std::string result(size, '\0');
        get(program_, result.data());
        return result;
    }

    const Nvrtc& nvrtc_ = Nvrtc::get();
    _nvrtcProgram* program_ = nullptr;
};

bool has_flag(const CudaOptions& options, std::string_view word) {
    return std::ranges::any_of(options.flags, [&](const std::string& flag) { return flag.find(word) != flag.npos; });
}

/// Whether the result depends on nothing but the source, the flags and the toolkit.
bool is_self_contained(const std::string& source, const CudaOptions& options) {
    const auto may_include_own_file = [](std::string_view line) {
        constexpr std::string_view directive = "include";
        const size_t start = line.find(directive);
        if (start == std::string_view::npos || line.find('#') > start) {
            return false;
        }
        const std::string_view header = trim(line.substr(start + directive.size()));
        return !header.starts_with('<') || header.starts_with("</") || header.starts_with("<.");
    };
    const auto is_own_header = [](const std::string& flag) {
        const auto names_it = [&](const cuda::StandInHeader& header) {
            return flag == fmt::format("--pre-include={}", header.name);
        };
        return flag.find("-include") != flag.npos && std::ranges::none_of(cuda::stand_in_headers(), names_it);
    };
    return !has_flag(options, "-I") && std::ranges::none_of(options.flags, is_own_header) &&
           std::ranges::none_of(split(source, '\n'), may_include_own_file);
}

std::string cached(const std::string& key, const std::function<std::string()>& make) {
    constexpr size_t kept_in_memory = 256;
    static std::mutex mutex;
    static Recent<std::string> recent(kept_in_memory);
    std::unique_lock lock(mutex);
    if (std::optional<std::string> known = recent.find(key)) {
        return *known;
    }
    lock.unlock();
    const Cache cache = Cache::from_environment();
    std::optional<std::string> result = cache.find(key);
    if (!result) {
        cache.store(key, result.emplace(make()));
    }
    lock.lock();
    recent.add(key, *result);
    return *result;
}

}  // namespace

CompiledCuda compile_cuda(const std::string& source, const std::vector<std::string>& kernels, const DeviceInfo& device,
                          const CudaOptions& options) {
    // A GPU gets machine code, as its driver may be older than the PTX that NVRTC writes.
    const std::string_view number = std::string_view(device.target).substr(device.target.find('_') + 1);
    std::vector<std::string> flags = options.flags;
    flags.push_back(fmt::format("--gpu-architecture={}_{}", device.compiles() ? "sm" : "compute", number));
    for (const std::string& folder : Nvrtc::get().include_folders) {
        flags.push_back("--include-path=" + folder);
    }
    if (!has_flag(options, "-fmad")) {
        flags.emplace_back("--fmad=false");
    }
    const auto make = [&] { return Program(source, options.name).compile(kernels, flags, device.compiles()); };
    const std::string key =
        Cache::key({ASSAY_VERSION, Nvrtc::get().identity, source, options.name,
                    fmt::format("{}", fmt::join(kernels, "\n")), fmt::format("{}", fmt::join(flags, "\n"))});
    const std::string encoded = is_self_contained(source, options) ? cached(key, make) : make();

    WireReader reader(encoded);
    CompiledCuda compiled{Module(std::string(reader.get_text()))};
    for (const std::string& kernel : kernels) {
        compiled.symbols[kernel] = reader.get_text();
    }
    return compiled;
}

Kernel cuda_kernel(const Runtime& runtime, const std::string& source, const std::string& kernel,
                   const CudaOptions& options) {
    const CompiledCuda compiled = compile_cuda(source, {kernel}, runtime.info(), options);
    return runtime.kernel(compiled.module, compiled.symbols.at(kernel));
}

}  // namespace assay
