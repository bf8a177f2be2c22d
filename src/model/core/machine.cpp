#include "model/core/machine.hpp"

#include "support/parallel.hpp"

namespace assay::model {

std::unique_ptr<Machine> MachinePool::take(uint32_t groups, uint32_t threads) {
    std::unique_lock lock(mutex_);
    auto own = idle_.find(std::this_thread::get_id());
    own = own == idle_.end() && idle_.size() >= thread_count() ? idle_.begin() : own;
    std::unique_ptr<Machine> machine = own == idle_.end() ? nullptr : std::move(idle_.extract(own).mapped());
    lock.unlock();
    return machine && machine->batch.fits(groups, threads) ? std::move(machine)
                                                           : std::make_unique<Machine>(program_, groups, threads);
}

void MachinePool::keep(std::unique_ptr<Machine> machine) {
    const std::lock_guard lock(mutex_);
    idle_[std::this_thread::get_id()] = std::move(machine);
}

}  // namespace assay::model
