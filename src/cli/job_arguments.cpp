#include "cli/job_arguments.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "cli/device_arguments.hpp"
#include "io/settings.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {

std::vector<Option> JobArguments::options() {
    return {
        device_option(device),
        timeout_option(timeout),
        {"--only", "PATTERN", "Only the probes whose names match, such as 'cvt.*'; may be repeated", &only},
        {"-j,--jobs", "N", "Probes in progress at a time (default: chosen by device and cores)", &jobs},
        {"--format", "", "How to print the outcome (default table)", &format, {"table", "json"}},
        {"-q,--quiet", "", "Print no origin or progress", &quiet},
    };
}

JobOptions JobArguments::job_options(Isa language, std::string_view amd_target) const {
    constexpr uint64_t most_jobs = 1024;
    // Once the default has been chosen, every job must get that same device.
    const auto name = std::make_shared<std::string>(device);
    const auto open = [name, language, target = std::string(amd_target)] {
        std::shared_ptr<Device> opened = open_device_for(language, *name, target);
        if (name->empty()) {
            *name = opened->info().id;
        }
        return opened;
    };
    return {.open_device = open,
            .jobs = static_cast<unsigned>(jobs.empty() ? 0 : parse_count("--jobs", jobs, 1, most_jobs)),
            .timeout = parse_timeout(timeout)};
}

bool JobArguments::is_selected(const std::string& name) const {
    const auto matches = [&](const std::string& pattern) { return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
    return only.empty() || std::ranges::any_of(only, matches);
}

void JobArguments::require_some(size_t probes) const {
    if (probes == 0) {
        bad_input("no probe's name matches {}; a pattern must match the whole name, with * for any text",
                  in_quotes(fmt::format("{}", fmt::join(only, " "))));
    }
}

}  // namespace assay::cli
