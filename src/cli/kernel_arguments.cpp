#include "cli/kernel_arguments.hpp"

#include <set>

#include "cli/terminal.hpp"
#include "io/settings.hpp"
#include "isa/cuda/ptxas.hpp"
#include "isa/cuda/toolkit.hpp"
#include "report/origin.hpp"
#include "resources/target.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

/// With ptxas, else with the driver of a GPU that has the target. Adds the one that it took to `compilers`.
std::string compile(const std::string& ptx, const std::string& target, std::set<std::string>& compilers) {
    if (const std::optional<std::string> ptxas = cuda::find_tool("ptxas")) {
        compilers.insert(*ptxas);
        return cuda::run_ptxas(*ptxas, ptx, target);
    }
    for (const DeviceInfo& device : survey_devices().usable) {
        if (device.is_hardware && resources::is_target(target, device.target)) {
            compilers.insert(describe(device));
            return open_device(device.id)->compile(Module(ptx)).machine_code;
        }
    }
    unsupported(
        "PTX needs a compiler, and there is no ptxas and no GPU for {}; install CUDA's toolkit or conda-forge's "
        "cuda-nvcc-tools",
        in_quotes(target));
}

}  // namespace

std::vector<Option> KernelArguments::options() {
    return {{"--kernel", "REGEX", "Only the kernels whose name or symbol has this pattern", &kernel},
            {"--target", "T,T", "Only these, such as sm_90 or gfx942; PTX is compiled for them", &targets},
            {"--threads", "N", "The threads in a block, for occupancy; also XxY or XxYxZ", &threads},
            {"--shared", "BYTES", "The dynamic shared memory of a block, for occupancy", &shared}};
}

resources::LaunchSize KernelArguments::launch() const {
    constexpr uint64_t longest_side = 65535;
    constexpr size_t most_sides = 3;
    resources::LaunchSize size;
    if (threads) {
        const std::vector<std::string_view> sides =
            threads->starts_with("0x") ? std::vector<std::string_view>{*threads} : split(*threads, 'x');
        size.threads = 1;
        for (const std::string_view side : sides) {
            *size.threads *= parse_count("--threads", side, 1, longest_side);
        }
        if (sides.size() > most_sides || *size.threads > UINT32_MAX) {
            bad_input("--threads takes the size of a block, such as 256 or 16x16");
        }
    }
    if (shared) {
        size.dynamic_shared_bytes = parse_count("--shared", *shared, 0, UINT32_MAX);
    }
    return size;
}

resources::Inspection KernelArguments::inspect(const std::vector<std::string>& paths, bool with_hashes) const {
    std::set<std::string> compilers;
    resources::Inspection inspection = resources::inspect(
        paths,
        {.kernel_pattern = kernel,
         .targets = comma_list(lower_case(fmt::format("{}", fmt::join(targets, ",")))),
         .launch = launch(),
         .compile = [&](const std::string& ptx, const std::string& target) { return compile(ptx, target, compilers); },
         .with_hashes = with_hashes});
    for (const std::string& compiler : compilers) {
        inspection.notes.push_back("PTX was compiled with " + compiler);
    }
    for (const std::string& note : inspection.notes) {
        tell("note", note);
    }
    return inspection;
}

}  // namespace assay::cli
