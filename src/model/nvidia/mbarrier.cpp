#include "model/nvidia/mbarrier.hpp"

#include <cstdlib>
#include <string>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::nvidia {
namespace {

Mbarrier valid_barrier(const Batch& batch, size_t lane, const std::byte* cell) {
    const auto barrier = load<Mbarrier>(cell);
    if (barrier.is_invalidated != 0) {
        fault("{} uses an mbarrier that was invalidated, or is none; initialise it first", batch.describe(lane));
    }
    return barrier;
}

std::string describe_mbarrier(const std::byte* cell, uint64_t address) {
    const auto barrier = load<Mbarrier>(cell);
    const int64_t bytes = -sign_extend(barrier.transactions, 21);
    std::string state = "lacks " + counted(barrier.missing_arrivals(), "arrival");
    if (barrier.expected == 0 && barrier.pending == 0) {
        state = "expects no arrivals, as if it had never been initialised";
    } else if (bytes != 0) {
        state += fmt::format(bytes > 0 ? fmt::runtime(" and {}") : fmt::runtime(" and has had {} too many"),
                             counted(std::abs(bytes), "byte"));
    }
    return fmt::format("the mbarrier at shared address {:#x}, which {}", address, state);
}

}  // namespace

std::byte* reach_mbarrier(Batch& batch, size_t lane, Space space, uint64_t address, Access access) {
    std::byte* const cell = batch.memory().reach(space, lane, address, sizeof(Mbarrier), access);
    batch.memory().label_touch(Touch::Role::barrier);
    return cell;
}

Mbarrier change_mbarrier(Batch& batch, size_t lane, Space space, uint64_t address, MbarrierChange change) {
    std::byte* const cell = reach_mbarrier(batch, lane, space, address, Access::update);
    const Mbarrier before = valid_barrier(batch, lane, cell);
    if (change.arrivals > before.missing_arrivals() || std::abs(change.transactions) >= Mbarrier::count_limit) {
        fault("{} takes an mbarrier's count out of range; check its initial count and that it was initialised",
              batch.describe(lane));
    }
    Mbarrier barrier = before;
    barrier.expected += change.drops ? change.arrivals : 0;
    barrier.pending += change.arrivals;
    barrier.transactions -= change.transactions;
    if (barrier.pending == 0 && barrier.transactions == 0) {
        barrier.pending = barrier.expected;
        barrier.phase ^= 1;
    }
    store(cell, barrier);
    batch.memory().note_change(Space::shared);
    batch.memory().label_touch(change.arrivals == 0 ? Touch::Role::transaction : Touch::Role::arrival,
                               barrier.phase != before.phase);
    return before;
}

WordTerm test_mbarrier(StepBuilder& builder, Space space, Wide address, Word parity) {
    const WordTerm is_over = builder.temporary();
    builder.step().describe_wait = describe_mbarrier;
    builder.add([=](Batch& batch) {
        size_t next_group_lane = 0;
        batch.for_each_lane([&](size_t lane) {
            const std::byte* const cell = reach_mbarrier(batch, lane, space, batch[address][lane], Access::read);
            batch[is_over][lane] = valid_barrier(batch, lane, cell).phase ^ batch[parity][lane];
            if (batch[is_over][lane] == 0) {
                return batch.pacer().note_failed_test();
            }
            batch.memory().label_touch(Touch::Role::passed_test);
            if (lane >= next_group_lane) {
                const size_t group = lane / batch.lanes_per_group();
                batch.memory().visits().note_synchronisation(group);
                next_group_lane = (group + 1) * batch.lanes_per_group();
            }
        });
    });
    return is_over;
}

}  // namespace assay::model::nvidia
