#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "model/core/scheduler.hpp"

namespace assay::model {

/// The registers, memory and scheduler of one batch of groups at a time.
struct Machine {
    Machine(const Program& program, uint32_t groups, uint32_t threads) : batch(program, groups, threads) {}

    Batch batch;
    Scheduler scheduler{batch};
};

/// Keeps a program's machines from launch to launch. Threads may share it.
class MachinePool {
public:
    explicit MachinePool(const Program& program) : program_(program) {}

    /// A thread gets back the machine that it used last, which is still in its core's cache.
    std::unique_ptr<Machine> take(uint32_t groups, uint32_t threads);
    void keep(std::unique_ptr<Machine> machine);

private:
    const Program& program_;
    std::mutex mutex_;
    std::map<std::thread::id, std::unique_ptr<Machine>> idle_;
};

}  // namespace assay::model
