#pragma once

#include <memory>
#include <span>
#include <string>

#include "assay/device.hpp"

namespace assay {

using DeviceAddress = uint64_t;

/// A module that a runtime has made ready to launch. It must not outlive that runtime.
class LoadedModule {
public:
    virtual ~LoadedModule() = default;
    [[nodiscard]] virtual const Compilation& compilation() const = 0;
};

struct KernelCall {
    const LoadedModule& module;
    const std::string& kernel;
    Dim3 grid;
    Dim3 group;
    uint32_t shared_bytes = 0;
    std::span<const std::byte> arguments;
    Seconds timeout = default_timeout;  ///< Only a model can stop a kernel; a GPU's worker is killed instead.
};

/// The in-process seam: what a back end implements. Threads may share one.
/// Copies and launches run in the order given, and may still be running when the call returns.
class Runtime {
public:
    virtual ~Runtime() = default;

    [[nodiscard]] virtual const DeviceInfo& info() const = 0;

    virtual std::shared_ptr<LoadedModule> load(const Module& module) = 0;

    /// The address is a multiple of 256; the contents are unspecified.
    virtual DeviceAddress allocate(size_t bytes) = 0;
    virtual void free(DeviceAddress address) noexcept = 0;

    /// Lets kernels reach the host's memory until `unmap`. Slow on a GPU.
    virtual DeviceAddress map(std::span<std::byte> host, bool writable) = 0;
    virtual void unmap(std::span<std::byte> host, DeviceAddress address) noexcept = 0;

    /// The host's side of a copy must stay as it is until `synchronize`.
    virtual void copy_to_device(DeviceAddress to, std::span<const std::byte> from) = 0;
    virtual void copy_to_host(std::span<std::byte> to, DeviceAddress from) = 0;

    virtual void launch(const KernelCall& call) = 0;

    /// Waits for all work. A fault is thrown here or by the launch, and may leave a GPU's runtime unusable.
    virtual void synchronize() = 0;
};

}  // namespace assay
