#include "report/shader_report.hpp"

#include <fmt/format.h>

#include "jobs/common/json.hpp"
#include "report/table.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// The first of these that the driver has; each driver has its own names.
Json first_of(const Json& statistics, std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (statistics.contains(name)) {
            return statistics[name];
        }
    }
    return nullptr;
}

}  // namespace

std::string driver_report_as_text(const Compilation::DriverReport& report, bool shows_code) {
    TextTable table;
    for (const auto& [name, value] : report.statistics) {
        table.add_row({printable(name), printable(value)});
    }
    const std::string text = report.statistics.empty() ? "  the driver offers no statistics\n" : table.take("  ");
    return text + (!shows_code
                       ? ""
                       : (report.listing.empty() ? "  the driver offers no machine code\n" : report.listing + '\n'));
}

std::string shaders_as_text(const std::vector<resources::DriverKernel>& kernels, bool shows_code) {
    std::string text;
    for (const resources::DriverKernel& kernel : kernels) {
        text += fmt::format("{} in {}, with {} of shared memory\n{}", printable(kernel.report.kernel),
                            printable(kernel.file), counted(kernel.static_shared_bytes, "byte"),
                            driver_report_as_text(kernel.report, shows_code));
    }
    return text;
}

std::string shaders_as_json(const std::vector<resources::DriverKernel>& kernels, const DeviceInfo& device) {
    Json json = {{"schema_version", json_schema_version}, {"device", json_of(device)}};
    for (const resources::DriverKernel& kernel : kernels) {
        Json statistics = Json::object();
        for (const auto& [name, value] : kernel.report.statistics) {
            const Json number = Json::parse(value, nullptr, false);
            statistics[name] = number.is_discarded() ? Json(value) : number;
        }
        json["kernels"].push_back(
            {{"name", kernel.report.kernel},
             {"target", device.target},
             {"file", kernel.file},
             {"registers", first_of(statistics, {"VGPRs", "Register Count"})},
             {"static_shared_bytes", kernel.static_shared_bytes},
             {"stack_bytes", first_of(statistics, {"Scratch size", "Stack Size", "Scratch Memory Size"})},
             {"statistics", statistics},
             {"machine_code", kernel.report.listing}});
    }
    return json_text(json) + '\n';
}

}  // namespace assay
