#include "model/nvidia/mbarrier.hpp"

#include "support/fail.hpp"

namespace assay::model::nvidia {
namespace {

struct Mbarrier {
    static constexpr int64_t largest_count = (1 << 20) - 1;
    static constexpr int64_t invalidated = -1;  ///< As the expected count.

    int64_t expected : 21;
    int64_t pending : 21;
    int64_t transactions : 21;
    uint64_t phase : 1;
};

// The state that an arrival gives: the phase, above the pending count negated in 20 bits.
constexpr unsigned phase_bit = 63;
constexpr unsigned first_count_bit = 43;

uint64_t state_of(const Mbarrier& barrier) {
    return uint64_t{barrier.phase} << phase_bit | static_cast<uint64_t>(-barrier.pending & Mbarrier::largest_count)
                                                      << first_count_bit;
}

/// What one thread does to a barrier.
struct Change {
    int64_t arrivals = 0;
    int64_t drops = 0;
    int64_t transactions = 0;
};

void apply_change(Mbarrier& barrier, Change change, const Batch& batch, size_t lane) {
    const int64_t pending = barrier.pending - change.arrivals;
    const int64_t transactions = barrier.transactions + change.transactions;
    if (pending < 0 || change.drops > barrier.expected || std::abs(transactions) > Mbarrier::largest_count) {
        fault("{} takes an mbarrier's count out of range; check its initial count and that it was initialised",
              batch.describe(lane));
    }
    barrier.expected -= change.drops;
    barrier.pending = pending;
    barrier.transactions = transactions;
    if (pending == 0 && transactions == 0) {
        barrier.pending = barrier.expected;
        barrier.phase ^= 1;
    }
}

uint64_t operate(MbarrierOperation operation, Mbarrier& barrier, uint64_t operand, const Batch& batch, size_t lane) {
    using Kind = MbarrierOperation::Kind;
    const auto count = static_cast<int64_t>(operand);
    if (operation.kind == Kind::initialise) {
        if (operand == 0 || operand > Mbarrier::largest_count) {
            fault("{} gives an mbarrier the count {}; it must be from 1 to 2^20 - 1", batch.describe(lane), operand);
        }
        barrier = {count, count, 0, 0};
        return 0;
    }
    if (barrier.expected == Mbarrier::invalidated) {
        fault("{} uses an mbarrier that was invalidated; initialise it again first", batch.describe(lane));
    }
    if (operation.kind == Kind::invalidate) {
        barrier.expected = Mbarrier::invalidated;
        return 0;
    }
    if (operation.kind != Kind::change) {
        return barrier.phase != (operation.kind == Kind::test_parity ? operand % 2 : operand >> phase_bit) ? 1 : 0;
    }
    const uint64_t before = state_of(barrier);
    const int64_t arrivals = operation.arrives ? (operation.transactions == 0 ? count : 1) : 0;
    apply_change(barrier, {arrivals, operation.drops ? arrivals : 0, operation.transactions * count}, batch, lane);
    return before;
}

}  // namespace

WideTerm add_mbarrier_operation(StepBuilder& builder, MbarrierOperation operation, Space space, Wide address,
                                Wide operand) {
    const WideTerm result = builder.temporary<uint64_t>();
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            std::byte* memory =
                batch.memory().reach(space, lane, batch[address][lane], sizeof(uint64_t), Access::update);
            auto barrier = load<Mbarrier>(memory);
            batch[result][lane] = operate(operation, barrier, batch[operand][lane], batch, lane);
            store(memory, barrier);
        });
    });
    return result;
}

WordTerm pending_count(WideTerm state) {
    return each(
        [](uint64_t bits) { return static_cast<uint32_t>((0 - (bits >> first_count_bit)) & Mbarrier::largest_count); },
        state);
}

}  // namespace assay::model::nvidia
