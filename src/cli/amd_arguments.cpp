#include "cli/amd_arguments.hpp"

#include <fmt/format.h>

#include "io/settings.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace assay::cli {

std::vector<Option> AmdArguments::options(bool modes_are_required) {
    std::vector<Option> list;
    for (const amdgpu::ModeInfo& mode : amdgpu::all_modes) {
        const std::string help =
            modes_are_required ? mode.help : fmt::format("AMD: {} (default {})", mode.help, mode.usual);
        list.push_back({"--" + mode.flag(),
                        fmt::format("0..{}", mode.highest),
                        help,
                        &modes[list.size()],
                        {},
                        modes_are_required});
    }
    list.insert(list.end(),
                {{"--wave64", "", "AMD: waves of 64 lanes, not 32", &wave64},
                 {"--lds", "BYTES", "AMD: the LDS of a group, up to 65536 (default 4096)", &lds},
                 {"--coarse", "", "AMD: keep the rows in the device's memory, as float atomics need", &coarse},
                 {"--extra", "FILE", "AMD: bytes to put after each group's rows", &extra}});
    return list;
}

AmdOptions AmdArguments::parsed() const {
    AmdOptions result{.wave64 = wave64, .coarse = coarse};
    for (size_t index = 0; index < modes.size(); ++index) {
        if (const amdgpu::ModeInfo& mode = amdgpu::all_modes[index]; modes[index]) {
            result.modes.*mode.member = parse_count("--" + mode.flag(), *modes[index], 0, mode.highest);
        }
    }
    if (lds) {
        result.lds_bytes = parse_count("--lds", *lds, 0, AmdOptions::most_lds_bytes);
    }
    if (extra) {
        result.extra = InputFile(*extra).read_rest(AmdOptions::most_extra_bytes);
    }
    return result;
}

std::string AmdArguments::command_line() const {
    std::string line;
    for (size_t index = 0; index < modes.size(); ++index) {
        line += modes[index] ? fmt::format(" --{} {}", amdgpu::all_modes[index].flag(), shell_word(*modes[index])) : "";
    }
    line += wave64 ? " --wave64" : "";
    line += lds ? " --lds " + shell_word(*lds) : "";
    line += coarse ? " --coarse" : "";
    return line + (extra ? " --extra " + shell_word(*extra) : "");
}

}  // namespace assay::cli
