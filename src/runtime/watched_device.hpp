#pragma once

#include "runtime/backend_device.hpp"
#include "support/supervisor.hpp"

namespace assay {

/// A GPU in a process that has a supervisor, which keeps the time in place of a worker's parent.
class WatchedDevice final : public Device {
public:
    explicit WatchedDevice(std::unique_ptr<Backend> backend) : device_(std::move(backend)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return device_.info(); }
    Compilation compile(const Module& module) override { return device_.compile(module); }
    void keep_mapped(std::span<std::byte> host) override { device_.keep_mapped(host); }

    void run(const Launch& launch) override {
        const Watched watched(Activity::launch);
        device_.run(launch);
    }

private:
    BackendDevice device_;
};

}  // namespace assay
