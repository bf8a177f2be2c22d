#include "probe/json.hpp"

#include "isa/amdgpu/modes.hpp"
#include "isa/spirv/controls.hpp"
#include "support/sha256.hpp"

namespace assay {

Json json_of(const DeviceInfo& device) {
    Json json = {{"device", device.id},
                 {"name", device.name},
                 {"target", device.target},
                 {"driver", device.driver},
                 {"compiler", device.compiler},
                 {"ptx_version", device.ptx_version},
                 {"hardware", device.is_hardware && !device.is_simulated}};
    if (is_vulkan(device)) {
        json["float_controls"] = device.float_controls;
    }
    return json;
}

Json json_of(const Receipt& receipt) {
    Json result = json_of(receipt.device);
    result["assay_version"] = ASSAY_VERSION;
    result["modes"] = {{"opt", receipt.opt_level}, {"group_size", receipt.group_size}};
    if (receipt.shared_bytes != 0) {
        result["modes"]["shared_bytes"] = receipt.shared_bytes;
    }
    if (receipt.amd) {
        result["modes"].erase("opt");
        result["modes"].update(amdgpu::json_of(*receipt.amd));
        result["modes"]["extra_sha256"] = sha256_hex(receipt.amd->extra);
        result["modes"]["ignored"] =
            amdgpu::ignored_modes(receipt.amd->modes, amdgpu::target_named(receipt.device.target));
    }
    if (receipt.shader) {
        result["modes"].update(spirv::json_of(*receipt.shader));
    }
    result["snippet_sha256"] = receipt.snippet_sha256;
    result["code_sha256"] = receipt.module_sha256;
    result["inputs_sha256"] = receipt.inputs_sha256;
    if (receipt.verification) {
        result["verification"] = name(*receipt.verification);
        for (const Receipt::Instruction& instruction : receipt.instructions) {
            result["instructions"].push_back(
                {{"name", instruction.name}, {"verification", name(instruction.verification)}});
        }
    }
    result["warnings"] = receipt.warnings;
    return result;
}

Json json_of(const std::vector<Column>& columns) {
    Json result = Json::array();
    for (const Column& column : columns) {
        result.push_back({{"name", column.name}, {"type", info(column.type).name}});
    }
    return result;
}

Json json_of_bits(const std::vector<Column>& columns, const std::vector<uint64_t>& bits) {
    Json result = Json::object();
    for (size_t index = 0; index < columns.size(); ++index) {
        result[columns[index].name] = format_bits(bits[index], columns[index].type);
    }
    return result;
}

Json json_of_row(const Rows& inputs, const Rows& outputs, size_t row) {
    Json values = Json::object();
    for (size_t column = 0; column < outputs.columns().size(); ++column) {
        const Column& output = outputs.columns()[column];
        values[output.name] = format_value(outputs.get(row, column), output.type);
    }
    return {{"inputs", json_of_bits(inputs.columns(), inputs.row(row))},
            {"outputs", json_of_bits(outputs.columns(), outputs.row(row))},
            {"values", std::move(values)}};
}

}  // namespace assay
