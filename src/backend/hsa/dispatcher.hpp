#pragma once

#include <mutex>

#include "backend/hsa/hsa_module.hpp"

namespace assay::hsa {

/// A GPU's one queue. Threads may share it, and their kernels then take turns.
class Dispatcher {
public:
    explicit Dispatcher(const Agent& agent) : agent_(agent) {}
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    ~Dispatcher();

    /// Returns once the kernel has ended. Throws a fault for an error of the queue, or of memory.
    void run(const KernelCall& call);

private:
    void start();
    uint64_t place_arguments(std::span<const std::byte> arguments);
    void submit(const amdgpu::DispatchPacket& packet);

    const Agent& agent_;
    const Api& api_ = agent_.api;
    std::mutex mutex_;
    Ring* ring_ = nullptr;
    Handle done_ = 0;
    std::span<std::byte> arguments_;
};

}  // namespace assay::hsa
