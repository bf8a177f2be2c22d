#include "cli/shader_arguments.hpp"

#include "isa/spirv/controls.hpp"

namespace assay::cli {

std::vector<Option> ShaderArguments::options() {
    return {{"--round", "MODE", "Vulkan: nearest or zero, for all floats or as in 16=zero,32=nearest", &controls[0]},
            {"--denorm", "MODE", "Vulkan: keep or flush, likewise", &controls[1]},
            {"--signed-zero", "MODE", "Vulkan: keep signed zeros, infinities and NaNs, likewise", &controls[2]},
            {"--contract", "", "Vulkan: let the driver fuse a multiply and an add", &contract},
            {"--optimize", "", "Vulkan: run the optimiser of SPIRV-Tools first", &optimize}};
}

ShaderOptions ShaderArguments::parsed() const {
    ShaderOptions result{.may_contract = contract, .optimizes = optimize};
    for (size_t index = 0; index < controls.size(); ++index) {
        if (controls[index]) {
            spirv::add_controls(result, spirv::control_settings[index], *controls[index]);
        }
    }
    return result;
}

}  // namespace assay::cli
