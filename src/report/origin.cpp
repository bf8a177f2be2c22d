#include "report/origin.hpp"

#include <fmt/format.h>

#include "isa/amdgpu/modes.hpp"
#include "isa/spirv/controls.hpp"
#include "probe/json.hpp"
#include "report/table.hpp"

namespace assay {
namespace {

constexpr const char* amd_notice =
    "The hsa back end and the gfx models have never run on, or been compared with, AMD silicon by this project.";

}  // namespace

std::string describe(const DeviceInfo& device) {
    if (!device.is_hardware || is_vulkan(device)) {
        return fmt::format("{} ({}, {})", device.id, device.name, device.driver);
    }
    return fmt::format("{} ({}, {}, driver {}, {})", device.id, device.name, device.target, device.driver,
                       device.compiler);
}

std::string describe(const Receipt& receipt) {
    std::string settings = fmt::format("opt {}", receipt.opt_level);
    if (receipt.amd) {
        settings = fmt::format("wave{}", receipt.amd->wave_size());
        for (const amdgpu::ModeInfo& mode : amdgpu::all_modes) {
            if (mode.exists_on(amdgpu::target_named(receipt.device.target))) {
                settings += fmt::format(", {} {}", mode.flag(), mode.in(receipt.amd->modes));
            }
        }
    }
    if (receipt.shader) {
        const std::string flags = spirv::command_line(*receipt.shader);
        settings += receipt.shader->controls.empty() ? ", the driver's own float modes" : "";
        settings += flags.empty() ? "" : "," + flags;
    }
    std::string text = fmt::format("{}; {}, groups of {}; code {:.12}, inputs {:.12}", describe(receipt.device),
                                   settings, receipt.group_size, receipt.module_sha256, receipt.inputs_sha256);
    if (receipt.verification) {
        text += fmt::format("; verification: {}", name(*receipt.verification));
    }
    return text;
}

std::string devices_as_table(const DeviceSurvey& survey) {
    TextTable table;
    table.add_row({"device", "name", "target", "driver", "compiler"});
    for (const DeviceInfo& device : survey.usable) {
        table.add_row({device.id, device.name, device.target, device.driver, device.compiler});
    }
    std::string text = table.take();
    text += fmt::format("\n{}\n", amd_notice);
    for (const DeviceSurvey::Absence& absence : survey.absent) {
        text += fmt::format("\n{} is not usable: {}\n", absence.id, absence.reason);
    }
    return text;
}

std::string devices_as_json(const DeviceSurvey& survey) {
    Json result = {{"schema_version", json_schema_version},
                   {"devices", Json::array()},
                   {"unusable", Json::array()},
                   {"notes", {amd_notice}}};
    for (const DeviceInfo& device : survey.usable) {
        result["devices"].push_back(json_of(device));
    }
    for (const DeviceSurvey::Absence& absence : survey.absent) {
        result["unusable"].push_back({{"device", absence.id}, {"reason", absence.reason}});
    }
    return json_text(result) + "\n";
}

}  // namespace assay
