#include "backend/vulkan/shader.hpp"

#include <algorithm>
#include <deque>

#include "lang/spirv/tools.hpp"
#include "support/bits.hpp"
#include "support/text.hpp"

namespace assay::vulkan {
namespace {

std::string text_of(const VkPipelineExecutableStatisticKHR& statistic) {
    switch (statistic.format) {
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR:
            return statistic.value.b32 != VK_FALSE ? "true" : "false";
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: return std::to_string(statistic.value.i64);
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR: return std::to_string(statistic.value.u64);
        default: return fmt::format("{}", statistic.value.f64);
    }
}

/// The last of a driver's texts is the closest to the machine.
std::string listing_of(const Context& context, const VkPipelineExecutableInfoKHR& executable) {
    using Text = VkPipelineExecutableInternalRepresentationKHR;
    const auto list = [&](uint32_t* count, Text* items) {
        context.api.vkGetPipelineExecutableInternalRepresentationsKHR(context.device, &executable, count, items);
    };
    std::vector<Text> texts =
        enumerate<Text>(list, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR});
    const auto last = std::find_if(texts.rbegin(), texts.rend(),
                                   [](const Text& text) { return text.isText != VK_FALSE && text.dataSize != 0; });
    if (last == texts.rend()) {
        return "";
    }
    std::string listing(last->dataSize, '\0');
    last->pData = listing.data();
    auto count = static_cast<uint32_t>(texts.size());
    list(&count, texts.data());
    return listing.substr(0, listing.find('\0'));
}

class VulkanModule final : public LoadedModule {
public:
    VulkanModule(const Context& context, const Module& module) {
        const spirv::Words words = spirv::module_of(module.code());
        const spirv::Reflection reflection = spirv::reflect(words);
        context.abilities.require_for(reflection, words);
        const spirv::Words loaded =
            context.canary == nullptr ? words : spirv::with_loop_canary(words, context.canary_address);
        const VkShaderModuleCreateInfo settings{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                                .codeSize = loaded.size() * sizeof(uint32_t),
                                                .pCode = loaded.data()};
        module_ = {context, context.api.vkCreateShaderModule, context.api.vkDestroyShaderModule, settings,
                   "load the module"};
        compilation_.machine_code = spirv::bytes_of(words);
        for (const spirv::EntryPoint& entry : reflection.kernels) {
            compilation_.reports.push_back(
                kernels_.emplace_back(context, module_.get(), entry, module.opt_level() != 0).report());
        }
    }

    [[nodiscard]] const Compilation& compilation() const override { return compilation_; }

    [[nodiscard]] const LoadedKernel* find_kernel(const std::string& name) const override {
        const auto found =
            std::ranges::find_if(kernels_, [&](const VulkanKernel& kernel) { return kernel.signature().name == name; });
        return found == kernels_.end() ? nullptr : &*found;
    }

    [[nodiscard]] std::optional<DeviceSpan> find_variable(const std::string& /*name*/) const override {
        return std::nullopt;
    }

private:
    Owned<VkShaderModule> module_;
    std::deque<VulkanKernel> kernels_;
    Compilation compilation_;
};

}  // namespace

VulkanKernel::VulkanKernel(const Context& context, VkShaderModule module, spirv::EntryPoint entry, bool optimizes)
    : LoadedKernel(entry.signature),
      context_(context),
      module_(module),
      entry_(std::move(entry)),
      optimizes_(optimizes) {
    const Api& api = context.api;
    const VkPhysicalDeviceLimits& limits = context.abilities.limits();
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const auto& [number, binding] : entry_.bindings) {
        bindings.push_back({number, descriptor_type(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    const size_t uniforms =
        std::ranges::count(bindings, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, &VkDescriptorSetLayoutBinding::descriptorType);
    if (bindings.size() - uniforms > limits.maxPerStageDescriptorStorageBuffers ||
        uniforms > limits.maxPerStageDescriptorUniformBuffers || push_bytes() > limits.maxPushConstantsSize) {
        unsupported(
            "the shader has {} and {} of push constants; the device allows {} storage buffers, {} uniform ones and {} "
            "bytes",
            counted(bindings.size(), "buffer"), counted(push_bytes(), "byte"),
            limits.maxPerStageDescriptorStorageBuffers, limits.maxPerStageDescriptorUniformBuffers,
            limits.maxPushConstantsSize);
    }
    const VkDescriptorSetLayoutCreateInfo set{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              .bindingCount = static_cast<uint32_t>(bindings.size()),
                                              .pBindings = bindings.data()};
    set_layout_ = {context, api.vkCreateDescriptorSetLayout, api.vkDestroyDescriptorSetLayout, set,
                   "lay out the bindings"};
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes()};
    const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &set_layout(),
                                            .pushConstantRangeCount = range.size == 0 ? 0U : 1U,
                                            .pPushConstantRanges = &range};
    layout_ = {context, api.vkCreatePipelineLayout, api.vkDestroyPipelineLayout, layout, "lay out the pipeline"};
}

uint32_t VulkanKernel::push_bytes() const {
    return round_up(signature().argument_bytes() - entry_.push_offset, sizeof(uint32_t));
}

void VulkanKernel::prepare(const LaunchShape& shape) const {
    const VkPhysicalDeviceLimits& limits = context_.abilities.limits();
    const uint32_t grid[] = {shape.grid.x, shape.grid.y, shape.grid.z};
    const uint32_t group[] = {shape.group.x, shape.group.y, shape.group.z};
    for (size_t axis = 0; axis < std::size(grid); ++axis) {
        if (!entry_.group_constants[axis] && group[axis] != entry_.group[axis]) {
            bad_input("the shader's groups are {}, and the launch's {}", fmt::join(entry_.group, " x "),
                      fmt::join(group, " x "));
        }
        if (grid[axis] > limits.maxComputeWorkGroupCount[axis] || group[axis] > limits.maxComputeWorkGroupSize[axis] ||
            shape.group.count() > limits.maxComputeWorkGroupInvocations) {
            fail(Status::out_of_resources, "the device takes a grid of up to {}, and groups of up to {} threads",
                 fmt::join(limits.maxComputeWorkGroupCount, " x "), limits.maxComputeWorkGroupInvocations);
        }
    }
    if (shape.shared_bytes != 0 && !entry_.takes_shared_bytes) {
        bad_input("the shader cannot take dynamic shared memory; size an array by specialisation constant {}",
                  spirv::shared_bytes_constant);
    }
    if (const uint64_t bytes = signature().static_shared_bytes + shape.shared_bytes;
        bytes > limits.maxComputeSharedMemorySize) {
        bad_input("the launch needs {} of shared memory, and a group has {}", counted(bytes, "byte"),
                  with_commas(limits.maxComputeSharedMemorySize));
    }
    static_cast<void>(pipeline(shape));
}

VkPipeline VulkanKernel::pipeline(const LaunchShape& shape) const {
    const std::array<uint32_t, 4> values = {shape.group.x, shape.group.y, shape.group.z, shape.shared_bytes};
    const std::lock_guard lock(mutex_);
    Owned<VkPipeline>& pipeline = pipelines_[values];
    if (pipeline.get() != VK_NULL_HANDLE) {
        return pipeline.get();
    }
    std::vector<VkSpecializationMapEntry> constants;
    for (uint32_t index = 0; index < values.size(); ++index) {
        const bool is_side = index < entry_.group.size();
        const uint32_t id = is_side ? entry_.group_constants[index].value_or(0) : spirv::shared_bytes_constant;
        if ((is_side ? entry_.group_constants[index].has_value() : shape.shared_bytes != 0) &&
            std::ranges::count(constants, id, &VkSpecializationMapEntry::constantID) == 0) {
            constants.push_back({id, index * uint32_t{sizeof(uint32_t)}, sizeof(uint32_t)});
        }
    }
    const VkSpecializationInfo specialisation{static_cast<uint32_t>(constants.size()), constants.data(), sizeof values,
                                              values.data()};
    const VkPipelineCreateFlags reporting =
        VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    const VkComputePipelineCreateInfo settings{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = (context_.abilities.executables.pipelineExecutableInfo != VK_FALSE ? reporting : 0) |
                 (optimizes_ ? 0 : VkPipelineCreateFlags{VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT}),
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module_,
                  .pName = signature().name.c_str(),
                  .pSpecializationInfo = &specialisation},
        .layout = layout()};
    const auto create = [this](VkDevice device, auto... rest) {
        return context_.api.vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, rest...);
    };
    pipeline = {context_, create, context_.api.vkDestroyPipeline, settings, "compile the shader"};
    return pipeline.get();
}

Compilation::DriverReport VulkanKernel::report() const {
    const Api& api = context_.api;
    const LaunchShape shape{.group = {entry_.group[0], entry_.group[1], entry_.group[2]}};
    prepare(shape);
    Compilation::DriverReport report{signature().name};
    if (context_.abilities.executables.pipelineExecutableInfo == VK_FALSE) {
        return report;
    }
    const VkPipelineInfoKHR whole{.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline(shape)};
    uint32_t count = 0;
    api.vkGetPipelineExecutablePropertiesKHR(context_.device, &whole, &count, nullptr);
    for (uint32_t index = 0; index < count; ++index) {
        const VkPipelineExecutableInfoKHR executable{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                                     .pipeline = whole.pipeline,
                                                     .executableIndex = index};
        const auto list = [&](auto... rest) {
            api.vkGetPipelineExecutableStatisticsKHR(context_.device, &executable, rest...);
        };
        for (const auto& statistic :
             enumerate<VkPipelineExecutableStatisticKHR>(list, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR})) {
            report.statistics.emplace_back(statistic.name, text_of(statistic));
        }
        report.listing += listing_of(context_, executable);
    }
    return report;
}

std::shared_ptr<LoadedModule> load_module(const Context& context, const Module& module) {
    return std::make_shared<VulkanModule>(context, module);
}

}  // namespace assay::vulkan
