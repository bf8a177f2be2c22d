#include <algorithm>
#include <array>

#include "cuda/calls/export.hpp"
#include "cuda/calls/launch_config.hpp"
#include "support/bits.hpp"

namespace assay::libcuda {
namespace {

void launch_shaped(const void* function, const LaunchShape& shape, const Stream* handle, void** arguments,
                   void** extra) {
    context();
    stream_at(handle)->submit(kernel_work(function, shape, arguments, extra));
}

template <bool is_cooperative>
void launch_by_sides(const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned group_x,
                     unsigned group_y, unsigned group_z, unsigned shared_bytes, const Stream* stream, void** arguments,
                     void** extra) {
    const LaunchShape shape{
        {grid_x, grid_y, grid_z}, {group_x, group_y, group_z}, shared_bytes, {.is_cooperative = is_cooperative}};
    launch_shaped(function, shape, stream, arguments, extra);
}

void launch_together(const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned group_x,
                     unsigned group_y, unsigned group_z, unsigned shared_bytes, const Stream* stream,
                     void** arguments) {
    launch_by_sides<true>(function, grid_x, grid_y, grid_z, group_x, group_y, group_z, shared_bytes, stream, arguments,
                          nullptr);
}

template <bool is_cooperative>
void launch_by_sizes(const void* function, Dim3 grid, Dim3 group, void** arguments, size_t shared_bytes,
                     const Stream* stream) {
    const auto bytes = static_cast<uint32_t>(std::min<size_t>(shared_bytes, UINT32_MAX));
    launch_shaped(function, {grid, group, bytes, {.is_cooperative = is_cooperative}}, stream, arguments, nullptr);
}

// An event that may be reached while the kernel still runs is here reached at its end, which CUDA allows.
void launch_with(const LaunchConfig* config, const void* function, void** arguments, void** extra) {
    constexpr int event_of_trigger = 7;
    constexpr int event_of_start = 12;
    launch_shaped(function, given(config).shape(), config->stream, arguments, extra);
    for (const LaunchAttribute& attribute : given(config->attributes, config->attribute_count)) {
        if (attribute.id == event_of_trigger || attribute.id == event_of_start) {
            const auto handle = load<uintptr_t>(attribute.value.words.data());
            event_at(reinterpret_cast<const Event*>(handle))->record_on(*stream_at(config->stream));
        }
    }
}

/// What stood between <<< and >>>. There are several where the arguments of a launch launch kernels themselves.
struct PendingLaunch {
    Dim3 grid;
    Dim3 group;
    size_t shared_bytes = 0;
    const Stream* stream = nullptr;
};

thread_local std::array<PendingLaunch, 32> pending_launches;
thread_local size_t pending_count = 0;

void push_launch(Dim3 grid, Dim3 group, size_t shared_bytes, const Stream* stream) {
    if (pending_count == pending_launches.size()) {
        unsupported("launches are nested in each other's arguments over {} deep", pending_launches.size());
    }
    pending_launches[pending_count++] = {grid, group, shared_bytes, stream};
}

void pop_launch(Dim3* grid, Dim3* group, size_t* shared_bytes, const Stream** stream) {
    if (pending_count == 0) {
        bad_input("a kernel was called without <<<...>>>");
    }
    const PendingLaunch& launch = pending_launches[--pending_count];
    std::tie(*grid, *group, *shared_bytes, *stream) =
        std::tie(launch.grid, launch.group, launch.shared_bytes, launch.stream);
}

}  // namespace

ASSAY_DRIVER(cuLaunchKernel, launch_by_sides<false>);
ASSAY_DRIVER(cuLaunchCooperativeKernel, launch_together);
ASSAY_DRIVER(cuLaunchKernelEx, launch_with);
ASSAY_RUNTIME(cudaLaunchKernel, launch_by_sizes<false>);
ASSAY_RUNTIME(__cudaLaunchKernel, launch_by_sizes<false>);
ASSAY_RUNTIME(cudaLaunchCooperativeKernel, launch_by_sizes<true>);
ASSAY_RUNTIME(cudaLaunchKernelExC, [](const LaunchConfig* config, const void* function, void** arguments) {
    launch_with(config, function, arguments, nullptr);
});
ASSAY_RUNTIME(__cudaPushCallConfiguration, push_launch);
ASSAY_RUNTIME(__cudaPopCallConfiguration, pop_launch);

}  // namespace assay::libcuda
