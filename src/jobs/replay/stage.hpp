#pragma once

#include "runtime/backend.hpp"

namespace assay::replay {

struct StagedLaunch {
    size_t module = 0;
    std::string kernel;
    LaunchShape shape;
    std::vector<std::byte> arguments;
    std::vector<uint32_t> pointer_offsets;  ///< Of the arguments that are addresses from `place`.
};

/// Where a fixture runs: modules, and memory that lasts from launch to launch.
class Stage {
public:
    virtual ~Stage() = default;

    [[nodiscard]] virtual const DeviceInfo& info() const = 0;

    /// False if only the arguments' pointers reach the kernel as they should, and variables cannot be reached.
    [[nodiscard]] virtual bool has_real_addresses() const = 0;

    /// Modules are numbered from 0 in the order of these calls.
    virtual Compilation load(const Module& module, const VariablePlaces& wanted) = 0;
    virtual std::optional<DeviceSpan> find_variable(size_t module, const std::string& name) = 0;

    /// Gives memory for each span, at its own address where that is not 0 and can be had. Call it once, before `load`.
    virtual std::vector<DeviceAddress> place(const std::vector<DeviceSpan>& wanted) = 0;

    /// Up to `block_bytes` pass through this, to or from memory that `place` or `find_variable` gave.
    virtual std::span<std::byte> buffer() = 0;
    virtual void write(DeviceAddress to, std::span<const std::byte> part_of_buffer) = 0;
    virtual void read(std::span<std::byte> part_of_buffer, DeviceAddress from) = 0;

    /// Runs it `count` times back to back, and returns the device's time for all. `timeout` is for each.
    virtual Seconds run(const StagedLaunch& launch, unsigned count, Seconds timeout) = 0;
};

/// In this process. After a time-out on a GPU the kernel goes on, and the process should end.
std::unique_ptr<Stage> make_stage(std::unique_ptr<Backend> backend);

/// All memory is on the host, and goes with each launch.
std::unique_ptr<Stage> make_stage(std::shared_ptr<Device> device);

}  // namespace assay::replay
