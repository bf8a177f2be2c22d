#pragma once

// Commands in the forms that both the driver's streams and its graphs take.

#include "backend/cuda/cuda_module.hpp"
#include "support/fail.hpp"

namespace assay::cuda {

/// It points into the call.
class PackedLaunch {
public:
    explicit PackedLaunch(const KernelCall& call)
        : size_(call.arguments.size()),
          extra_{reinterpret_cast<void*>(launch_param_buffer_pointer_as_int),
                 const_cast<std::byte*>(call.arguments.data()),
                 reinterpret_cast<void*>(launch_param_buffer_size_as_int), &size_, nullptr},
          parameters_{.function = static_cast<const CudaKernel&>(*call.kernel).function(),
                      .grid = {call.shape.grid.x, call.shape.grid.y, call.shape.grid.z},
                      .group = {call.shape.group.x, call.shape.group.y, call.shape.group.z},
                      .shared_bytes = call.shape.shared_bytes,
                      .extra = size_ == 0 ? nullptr : extra_} {}
    PackedLaunch(const PackedLaunch&) = delete;
    PackedLaunch& operator=(const PackedLaunch&) = delete;

    [[nodiscard]] const KernelParameters& parameters() const { return parameters_; }

private:
    size_t size_;
    void* extra_[5];
    KernelParameters parameters_;
};

inline std::vector<LaunchAttribute> attributes_for(const Driver& driver, const Grouping& grouping) {
    std::vector<LaunchAttribute> attributes;
    if (grouping.is_cooperative) {
        attributes.push_back({launch_attribute_cooperative, {{1}}});
    }
    if (const std::optional<Dim3>& cluster = grouping.cluster) {
        attributes.push_back({launch_attribute_cluster_dimension, {{cluster->x, cluster->y, cluster->z}}});
    }
    if (!attributes.empty() && !driver.has_replay_calls) {
        unsupported("clusters and cooperative launches need a driver for CUDA 12 or later; install one");
    }
    return attributes;
}

inline CopyParameters parameters_of(const CopyCall& copy) {
    const auto side = [&](const CopyCall::End& end) {
        const bool is_on_device = end.memory == CopyCall::Memory::device;
        return CopyParameters::Side{.memory_type = is_on_device ? memorytype_device : memorytype_host,
                                    .host = is_on_device ? nullptr : reinterpret_cast<void*>(end.address),
                                    .device = is_on_device ? end.address : 0,
                                    .pitch = end.pitch,
                                    .height = copy.extent.rows};
    };
    return {side(copy.from), side(copy.to), copy.extent.row_bytes, copy.extent.rows, 1};
}

}  // namespace assay::cuda
