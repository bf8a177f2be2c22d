#include "cli/command.hpp"

#include "jobs/recording/suite_request.hpp"
#include "support/text.hpp"

namespace assay::cli {

Option format_option(std::string help, std::string& format) {
    return {"--format", "", std::move(help) + " (default table)", &format, {"table", "json"}};
}

Options suite_options(SuiteRequest& request, std::string& format, bool& quiet) {
    constexpr uint64_t most_jobs = 1024;
    return {
        device_option(request.device),
        timeout_option(request.timeout),
        {"--only", "PATTERN", "Only the probes whose names match, such as 'cvt.*'; may be repeated", &request.only},
        count_option("-j,--jobs", "N", "Probes in progress at a time (default: chosen by device and cores)",
                     request.jobs, 1, most_jobs),
        format_option("How to print the outcome", format),
        {"-q,--quiet", "", "Print no origin or progress", &quiet},
    };
}

std::string choose_format(const std::string& asked, const std::string& path, const std::vector<std::string>& known) {
    if (!asked.empty()) {
        return asked;
    }
    for (const std::string& format : known) {
        if (lower_case(path).ends_with("." + format)) {
            return format;
        }
    }
    return "table";
}

}  // namespace assay::cli
