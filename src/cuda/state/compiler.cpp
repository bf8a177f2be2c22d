#include "cuda/state/compiler.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>

#include "cuda/state/emulation.hpp"
#include "cuda/state/refusal.hpp"
#include "lang/cuda/fatbin.hpp"
#include "lang/cuda/ptxas.hpp"
#include "runtime/launch.hpp"

namespace assay::libcuda {
namespace {

constexpr unsigned hopper = 90;

enum class JitOption {
    most_registers = 0,
    threads_per_group = 1,
    wall_time = 2,
    info_log = 3,
    info_log_bytes = 4,
    error_log = 5,
    error_log_bytes = 6,
    opt_level = 7,
    target_of_context = 8,
    target = 9,
    fallback = 10,
    debug_information = 11,
    verbose = 12,
    line_information = 13,
    cache_mode = 14,
    position_independent = 30,
    fewest_groups = 31,
    most_threads = 32,
    split_compilation = 34,
};

const cuda::Ptxas& ptxas() {
    static const auto* const found = new std::optional(cuda::Ptxas::find());
    if (!*found) {
        unsupported(
            "PTX needs NVIDIA's compiler, ptxas, and there is none here. Get it with 'pip install "
            "nvidia-cuda-nvcc==13.0.88' and set ASSAY_PTXAS to its nvidia/cu13/bin/ptxas, or build with -arch=sm_90");
    }
    return **found;
}

/// As nvcc's -G makes it: `.target sm_90, debug`.
bool targets_debugging(std::string_view ptx) {
    const std::string_view rest = ptx.substr(std::min(ptx.find("\n.target"), ptx.size()));
    return rest.substr(0, rest.find('\n', 1)).find("debug") != std::string_view::npos;
}

std::string code_for_hopper(std::string_view image) {
    if (!cuda::is_fatbin(image)) {
        return std::string(is_elf(image) ? image : image.substr(0, image.find('\0')));
    }
    const std::optional<cuda::FatbinEntry> entry = cuda::best_entry(image, hopper);
    if (!entry) {
        refuse(Code::no_code_for_device, "the fatbin has no code that runs on sm_90");
    }
    return entry->kind == cuda::FatbinEntry::Kind::ptx ? entry->text() : entry->contents();
}

}  // namespace

JitOptions::JitOptions(unsigned count, const int* options, void** values) {
    for (unsigned index = 0; index < count; ++index) {
        void*& value = given(values, count)[index];
        const auto number = static_cast<unsigned>(reinterpret_cast<uintptr_t>(value));
        const auto add_if_set = [&](std::string option) {
            if (number != 0) {
                for_ptxas_.push_back(std::move(option));
            }
        };
        switch (static_cast<JitOption>(given(options, count)[index])) {
            using enum JitOption;
            case most_registers: add_if_set(fmt::format("--maxrregcount={}", number)); break;
            case debug_information: add_if_set("--device-debug"); break;
            case line_information: add_if_set("--generate-line-info"); break;
            case fewest_groups: add_if_set(fmt::format("--minnctapersm={}", number)); break;
            case most_threads: add_if_set(fmt::format("--maxntid={}", number)); break;
            case opt_level: opt_level_ = static_cast<int>(std::min<unsigned>(number, opt_level_)); break;
            case error_log: log_ = static_cast<char*>(value); break;
            case error_log_bytes:
                log_size_ = &value;
                log_bytes_ = number;
                break;
            case info_log: offer(static_cast<char*>(value), '\0'); break;
            case wall_time:
            case info_log_bytes:
            case threads_per_group:
            case target_of_context:
            case target:
            case fallback:
            case verbose:
            case cache_mode:
            case position_independent:
            case split_compilation: break;  // These change no result.
            default: unsupported("assay lacks option {} of CUjit_option", options[index]);
        }
    }
    if (log_bytes_ != 0) {
        offer(log_, '\0');
    }
}

JitOptions JitOptions::with(const JitOptions& more) const {
    JitOptions both = *this;
    both.opt_level_ = std::min(opt_level_, more.opt_level_);
    both.for_ptxas_.insert(both.for_ptxas_.end(), more.for_ptxas_.begin(), more.for_ptxas_.end());
    return both;
}

void JitOptions::throw_complaint(const Error& error) const {
    const std::string line = error.module_line() == 0 ? "" : fmt::format("line {}: ", error.module_line());
    const std::string message = line + error.what();
    if (log_ != nullptr && log_bytes_ != 0) {
        std::snprintf(log_, log_bytes_, "%s", message.c_str());
        *log_size_ = reinterpret_cast<void*>(std::min(message.size() + 1, log_bytes_));
    }
    if (message.find("Unsupported .version") != std::string::npos) {
        refuse(Code::ptx_too_new, "{}", message);
    }
    const bool is_bad_ptx =
        error.status() == Status::unspecified &&
        (error.kind() == ErrorKind::bad_input || message.find("compiler refuses") != std::string::npos);
    throw is_bad_ptx ? Error(ErrorKind::bad_input, message, 0, Status::invalid_ptx)
                     : Error(error.kind(), message, 0, error.status());
}

std::string JitOptions::cubin_of(std::string_view image, bool is_object) const {
    std::string code = code_for_hopper(image);
    if (is_elf(code)) {
        return code;
    }
    if (code.find(".version") == std::string::npos) {
        refuse(Code::invalid_image, "the module is neither PTX, a cubin nor a fatbin");
    }
    std::vector<std::string> options = for_ptxas_;
    const bool is_for_debugging = std::ranges::count(options, "--device-debug") != 0 || targets_debugging(code);
    options.push_back(fmt::format("-O{}", is_for_debugging ? 0 : opt_level_));
    if (is_object) {
        options.emplace_back("--compile-only");
    }
    try {
        return ptxas().assemble(code, options);
    } catch (const Error& error) {
        throw_complaint(error);
    }
}

assay::Module JitOptions::module_of(std::string_view image) const {
    if (cuda::is_fatbin(image)) {
        require_emulation("a fatbin");
    }
    return assay::Module(is_emulated ? cubin_of(image, false) : std::string(image), opt_level_);
}

std::string JitOptions::object_of(std::string_view image) const {
    return cubin_of(image, true);
}

std::string JitOptions::link(const std::vector<std::string>& objects) const {
    if (objects.empty()) {
        bad_input("there is nothing to link");
    }
    try {
        return ptxas().link(objects);
    } catch (const Error& error) {
        throw_complaint(error.kind() == ErrorKind::bad_input
                            ? Error(error.kind(), error.what(), 0, static_cast<Status>(Code::invalid_source))
                            : error);
    }
}

}  // namespace assay::libcuda
