#include "capture/launch_call.hpp"

#include <algorithm>
#include <cstring>

#include "backend/cuda/description.hpp"
#include "lang/cuda/fatbin.hpp"
#include "lang/sass/cubin.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::capture {
namespace {

using namespace cuda;

/// Of cuLaunchKernel. Those of cuLaunchCooperativeKernel end before `extra`.
struct PlainArguments {
    CUfunc_st* function;
    unsigned grid[3];
    unsigned group[3];
    unsigned shared_bytes;
    CUstream_st* stream;
    void** parameters;
    void** extra;
};

struct ExtendedArguments {
    const LaunchConfig* config;
    CUfunc_st* function;
    void** parameters;
    void** extra;
};

/// CUgraphNodeParams
struct NodeParameters {
    int type;
    int reserved[3];
    KernelParameters kernel;
};

int attribute_of(CUfunc_st* function, Constant which) {
    int value = 0;
    Driver::get().cuFuncGetAttribute(&value, which, function);
    return value;
}

const sass::Cubin::Kernel& kernel_in(const sass::Cubin& cubin, const std::string& name) {
    return *std::ranges::find(cubin.kernels(), name,
                              [](const sass::Cubin::Kernel& kernel) { return kernel.signature.name; });
}

/// Returns the architecture, such as 90.
unsigned describe_device(DeviceInfo& info) {
    const Driver& driver = Driver::get();
    int device = 0;
    driver.check(DriverCalls::get().cuCtxGetDevice(&device), "name the current device");
    info = cuda::describe(driver, device, device);
    return architecture_of(info.target);
}

/// Kernels of one name in several modules, such as a template's copies, mostly have the same code.
std::string choose_cubin(std::vector<std::string> cubins, CUfunc_st* function, const CapturedLaunch& launch) {
    const auto registers = static_cast<uint32_t>(attribute_of(function, func_attribute_num_regs));
    const auto has_other_registers = [&](const std::string& bytes) {
        const std::string_view count = kernel_in(sass::Cubin(bytes), launch.kernel).register_count;
        return !count.empty() && load<uint32_t>(count.data()) != registers;
    };
    if (!std::ranges::all_of(cubins, has_other_registers)) {
        std::erase_if(cubins, has_other_registers);
    }
    if (cubins.empty()) {
        unsupported("CUPTI did not show the kernel's module");
    }
    const auto code_in = [&](const std::string& bytes) {
        return kernel_in(sass::Cubin(bytes), launch.kernel).code->bytes;
    };
    if (std::ranges::any_of(cubins,
                            [&](const std::string& other) { return code_in(other) != code_in(cubins.front()); })) {
        unsupported(
            "several modules have a kernel of this name with other code, and the driver does not show which ran");
    }
    return std::move(cubins.front());
}

std::vector<std::byte> pack_arguments(const LaunchCall& call, const KernelSignature& kernel) {
    std::vector<std::byte> packed(kernel.argument_bytes());
    for (size_t index = 0; call.parameters != nullptr && index < kernel.parameters.size(); ++index) {
        std::memcpy(&packed[kernel.parameters[index].offset], call.parameters[index], kernel.parameters[index].bytes);
    }
    const std::byte* block = nullptr;
    size_t size = 0;
    for (void** entry = call.extra; entry != nullptr && entry[0] != nullptr; entry += 2) {
        const auto key = reinterpret_cast<uintptr_t>(entry[0]);
        block = key == launch_param_buffer_pointer_as_int ? static_cast<const std::byte*>(entry[1]) : block;
        size = key == launch_param_buffer_size_as_int ? *static_cast<const size_t*>(entry[1]) : size;
    }
    std::copy_n(block, block == nullptr ? 0 : std::min(size, packed.size()), packed.begin());
    return packed;
}

void take_attributes(const LaunchCall& call, CUfunc_st* function, CapturedLaunch& launch) {
    launch.shape.grouping.is_cooperative = call.is_cooperative;
    for (const LaunchAttribute& attribute : std::span(call.config.attributes, call.config.attribute_count)) {
        const uint32_t* value = attribute.value.words;
        if (attribute.id == launch_attribute_cluster_dimension) {
            const Dim3 cluster{value[0], value[1], value[2]};
            launch.shape.grouping.cluster = cluster.count() == 0 ? std::nullopt : std::optional(cluster);
        } else if (attribute.id == launch_attribute_cooperative) {
            launch.shape.grouping.is_cooperative = value[0] != 0;
        } else {
            launch.other_attributes[fmt::format("launch attribute {}", attribute.id)] = fmt::format("{:08x}", value[0]);
        }
    }
    launch.other_attributes["shared memory carve-out"] =
        std::to_string(attribute_of(function, func_attribute_preferred_shared_memory_carveout));
}

}  // namespace

std::optional<LaunchCall> LaunchCall::of(Call call, const void* arguments) {
    using enum Call;
    if (call == cuLaunchKernelEx || call == cuLaunchKernelEx_ptsz) {
        const auto& given = *static_cast<const ExtendedArguments*>(arguments);
        return given.config == nullptr
                   ? std::nullopt
                   : std::optional(LaunchCall{given.function, *given.config, given.parameters, given.extra});
    }
    const bool is_cooperative = call == cuLaunchCooperativeKernel || call == cuLaunchCooperativeKernel_ptsz;
    if (!is_cooperative && call != cuLaunchKernel && call != cuLaunchKernel_ptsz) {
        return std::nullopt;
    }
    const auto& given = *static_cast<const PlainArguments*>(arguments);
    LaunchCall launch{given.function,
                      {.shared_bytes = given.shared_bytes, .stream = given.stream},
                      given.parameters,
                      is_cooperative ? nullptr : given.extra,
                      is_cooperative};
    std::ranges::copy(given.grid, launch.config.grid);
    std::ranges::copy(given.group, launch.config.group);
    return launch;
}

std::optional<LaunchCall> LaunchCall::of_graph_node(Call call, const void* arguments) {
    using enum Call;
    // Each argument takes a word, and the node's parameters are the last.
    const auto argument = [&](size_t index) { return static_cast<const void* const*>(arguments)[index]; };
    const KernelParameters* node = nullptr;
    if (call == cuGraphAddKernelNode || call == cuGraphAddKernelNode_v2) {
        node = static_cast<const KernelParameters*>(argument(4));
    } else if (call == cuGraphAddNode || call == cuGraphAddNode_v2) {
        const auto* any = static_cast<const NodeParameters*>(argument(call == cuGraphAddNode ? 4 : 5));
        node = any->type == graph_node_type_kernel ? &any->kernel : nullptr;
    }
    if (node == nullptr) {
        return std::nullopt;
    }
    LaunchCall launch{.function = node->function != nullptr ? node->function : static_cast<CUfunc_st*>(node->kernel),
                      .config = {.shared_bytes = node->shared_bytes},
                      .is_graph_node = true};
    std::ranges::copy(node->grid, launch.config.grid);
    std::ranges::copy(node->group, launch.config.group);
    return launch;
}

std::string LaunchCall::kernel_name() const {
    const char* name = nullptr;
    if (const DriverCalls& calls = DriverCalls::get(); calls.cuFuncGetName(&name, function) != 0) {
        Driver::get().check(calls.cuKernelGetName(&name, reinterpret_cast<CUkern_st*>(function)),
                            "name a graph's kernel");
    }
    return name;
}

LaunchShape LaunchCall::shape() const {
    return {{config.grid[0], config.grid[1], config.grid[2]},
            {config.group[0], config.group[1], config.group[2]},
            config.shared_bytes};
}

void describe(const LaunchCall& call, const ModuleStore& modules, CapturedLaunch& launch) {
    const Driver& driver = Driver::get();
    const DriverCalls& calls = DriverCalls::get();
    const unsigned architecture = describe_device(launch.device);

    CUfunc_st* function = call.function;
    CUmod_st* module = nullptr;
    CUlib_st* library = nullptr;
    if (calls.cuFuncGetModule(&module, function) != 0) {
        auto* kernel = reinterpret_cast<CUkern_st*>(call.function);
        driver.check(calls.cuKernelGetFunction(&function, kernel), "load the kernel");
        driver.check(calls.cuFuncGetModule(&module, function), "find the kernel's module");
        calls.cuKernelGetLibrary(&library, kernel);
    }
    launch.cubin = choose_cubin(modules.cubins_with(module, library, launch.kernel, architecture), function, launch);
    const sass::Cubin cubin(launch.cubin);
    const sass::Cubin::Kernel& kernel = kernel_in(cubin, launch.kernel);
    launch.ptx = modules.ptx_with(module, library, launch.kernel, architecture).value_or(cubin.ptx().value_or(""));
    launch.arguments = pack_arguments(call, kernel.signature);
    take_attributes(call, function, launch);
    if (kernel.uses_textures()) {
        unsupported("the kernel uses textures or surfaces");
    }
    for (const std::string& name : cubin.variables()) {
        Pointer address = 0;
        size_t bytes = 0;
        const auto is_there = [&](const replay::Region& region) { return region.place.address == address; };
        if (driver.cuModuleGetGlobal_v2(&address, &bytes, module, name.c_str()) == 0 && bytes != 0 &&
            std::ranges::none_of(launch.regions, is_there)) {
            launch.regions.push_back({0, {address, bytes}, name});
        }
    }
}

}  // namespace assay::capture
