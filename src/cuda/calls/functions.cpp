#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cuda/calls/export.hpp"
#include "cuda/calls/launch_config.hpp"
#include "cuda/state/occupancy.hpp"
#include "model/nvidia/hopper.hpp"

namespace assay::libcuda {
namespace {

/// cudaFuncAttributes, without what it reserves. The rest are in the order of CUfunction_attribute, but for the last
/// two.
struct FunctionDescription {
    size_t static_shared_bytes = 0;
    size_t constant_bytes = 0;
    size_t local_bytes = 0;
    int most_threads = 0;
    std::array<int, Function::attributes - Function::registers> rest{};
};

void describe_function(FunctionDescription* description, const void* handle) {
    context();
    const std::shared_ptr<Function> function = function_at(handle);
    const auto size = [&](int attribute) { return static_cast<size_t>(function->get(attribute)); };
    given(description) = {size(Function::static_shared_bytes), size(Function::constant_bytes),
                          size(Function::local_bytes), function->get(Function::most_threads)};
    for (int attribute = Function::registers; attribute < Function::attributes; ++attribute) {
        description->rest[attribute - Function::registers] = function->get(attribute);
    }
    std::swap(description->rest.back(), description->rest[description->rest.size() - 2]);
}

void get_function_attribute(int* value, int attribute, const void* function) {
    given(value) = function_at(function)->get(attribute);
}

void set_function_attribute(const void* function, int attribute, int value) {
    function_at(function)->set(attribute, value);
}

void set_attribute_on_device(const void* kernel, int attribute, int value, int number) {
    require_device(number);
    set_function_attribute(kernel, attribute, value);
}

void get_parameter(const void* function, size_t index, size_t* offset, size_t* bytes) {
    const std::vector<Parameter>& parameters = function_at(function)->signature().parameters;
    if (index >= parameters.size()) {
        bad_input("the kernel has no parameter {}", index);
    }
    offer(offset, parameters[index].offset);
    offer(bytes, parameters[index].bytes);
}

void get_handle(Function** found, const void* function) {
    given(found) = function_at(function).get();
}

void get_module_of(Module** module, const void* function) {
    given(module) = &function_at(function)->module();
}

void count_resident_groups(int* groups, const void* function, int threads, size_t shared_bytes) {
    given(groups) = groups_per_multiprocessor(*function_at(function), std::max(threads, 0), shared_bytes);
}

/// The largest of the groups with which a multiprocessor holds the most threads.
void suggest_group(int* grid, int* threads, const void* handle, size_t (*bytes_for)(int), size_t shared_bytes,
                   int limit) {
    const std::shared_ptr<Function> function = function_at(handle);
    const int most = std::min(function->get(Function::most_threads), limit > 0 ? limit : INT32_MAX);
    given(grid) = given(threads) = 0;
    int most_resident = 0;
    for (int warps = static_cast<int>(divide_up(most, model::warp_size)); warps > 0; --warps) {
        const int size = std::min<int>(most, warps * static_cast<int>(model::warp_size));
        const int groups =
            most_groups_per_multiprocessor(*function, size, bytes_for == nullptr ? shared_bytes : bytes_for(size));
        if (groups * size > most_resident) {
            most_resident = groups * size;
            *threads = size;
            *grid = groups * static_cast<int>(model::nvidia::multiprocessors);
        }
    }
}

void get_available_shared_bytes(size_t* bytes, const void* function, int groups, int threads) {
    given(bytes) = available_shared_bytes(*function_at(function), groups, threads);
}

void count_resident_clusters(int* clusters, const void* handle, const LaunchConfig* config) {
    const std::shared_ptr<Function> function = function_at(handle);
    const LaunchShape shape = given(config).shape();
    given(clusters) = resident_clusters(*function, shape, function->cluster_for(shape).value_or(Dim3{}).count());
}

void suggest_cluster(int* size, const void* handle, const LaunchConfig* config) {
    const std::shared_ptr<Function> function = function_at(handle);
    const std::optional<Dim3> required = function->cluster_for({});
    const bool fits = resident_clusters(*function, given(config).shape(), 1) > 0;
    const uint64_t largest = required ? required->count() : function->largest_cluster();
    given(size) = fits ? static_cast<int>(largest) : 0;
}

}  // namespace

ASSAY_RUNTIME(cudaFuncGetAttributes, describe_function);
ASSAY_DRIVER(cuFuncGetAttribute, get_function_attribute);
ASSAY_DRIVER(cuKernelGetAttribute, get_function_attribute);
ASSAY_BOTH(cuFuncSetAttribute, cudaFuncSetAttribute, set_function_attribute);
ASSAY_RUNTIME(cudaKernelSetAttributeForDevice, set_attribute_on_device);
ASSAY_DRIVER(cuKernelSetAttribute, [](int attribute, int value, const void* kernel, int number) {
    set_attribute_on_device(kernel, attribute, value, number);
});
ASSAY_BOTH(cuFuncGetName, cudaFuncGetName, [](const char** name, const void* function) {
    given(name) = function_at(function)->signature().name.c_str();
});
ASSAY_DRIVER(cuKernelGetName, body_of_cuFuncGetName);
ASSAY_BOTH(cuFuncGetParamInfo, cudaFuncGetParamInfo, get_parameter);
ASSAY_DRIVER(cuKernelGetParamInfo, get_parameter);
ASSAY_BOTH(cuKernelGetFunction, cudaGetKernel, get_handle);
ASSAY_RUNTIME(cudaGetFuncBySymbol, get_handle);
ASSAY_RUNTIME(__cudaGetKernel, get_handle);
ASSAY_DRIVER(cuFuncGetModule, get_module_of);
ASSAY_DRIVER(cuKernelGetLibrary, get_module_of);

// Whether a function is loaded, and how it uses the caches, changes no result.
ASSAY_DRIVER(cuFuncLoad, [](const void* function) { function_at(function); });
ASSAY_DRIVER(cuFuncIsLoaded,
             [](int* is_loaded, const void* function) { given(is_loaded) = function_at(function) ? 1 : 0; });
ASSAY_BOTH(cuFuncSetCacheConfig, cudaFuncSetCacheConfig, body_of_cuFuncLoad);
ASSAY_BOTH(cuFuncSetSharedMemConfig, cudaFuncSetSharedMemConfig, body_of_cuFuncLoad);
ASSAY_DRIVER(cuKernelSetCacheConfig, body_of_cuFuncLoad);

// The one flag of these concerns only chips before Hopper.
ASSAY_BOTH(cuOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
           count_resident_groups);
ASSAY_BOTH(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
           count_resident_groups);
ASSAY_DRIVER(cuOccupancyMaxPotentialBlockSize, suggest_group);
ASSAY_DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, suggest_group);
ASSAY_BOTH(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock,
           get_available_shared_bytes);
ASSAY_BOTH(cuOccupancyMaxActiveClusters, cudaOccupancyMaxActiveClusters, count_resident_clusters);
ASSAY_BOTH(cuOccupancyMaxPotentialClusterSize, cudaOccupancyMaxPotentialClusterSize, suggest_cluster);

}  // namespace assay::libcuda
