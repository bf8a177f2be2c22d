#include "model/sass/memory_barrier.hpp"

#include <cstdlib>

#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {

std::byte* reach_barrier(Batch& batch, size_t lane, uint64_t address) {
    return batch.memory().reach(Space::shared, lane, address, sizeof(MemoryBarrier), Access::update);
}

void change_barrier(Batch& batch, size_t lane, uint64_t address, BarrierChange change) {
    std::byte* const memory = reach_barrier(batch, lane, address);
    auto barrier = load<MemoryBarrier>(memory);
    if (change.arrivals > (MemoryBarrier::count_limit - barrier.pending) % MemoryBarrier::count_limit ||
        std::abs(change.transactions) >= MemoryBarrier::count_limit) {
        fault("{} takes an mbarrier's count out of range; check its initial count and that it was initialised",
              batch.describe(lane));
    }
    barrier.expected += change.drops ? change.arrivals : 0;
    barrier.pending += change.arrivals;
    barrier.transactions -= change.transactions;
    if (barrier.pending == 0 && barrier.transactions == 0) {
        barrier.pending = barrier.expected;
        barrier.phase ^= 1;
    }
    store(memory, barrier);
}

}  // namespace assay::model::sm90
