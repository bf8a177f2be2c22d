// Barriers in shared memory. The manual leaves their 64 bits opaque, and the model's layout in memory is its own.

#include "model/semantics/semantics.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

struct Barrier {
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

uint64_t state_of(const Barrier& barrier) {
    return uint64_t{barrier.phase} << phase_bit | static_cast<uint64_t>(-barrier.pending & Barrier::largest_count)
                                                      << first_count_bit;
}

/// What one thread does to a barrier.
struct Change {
    int64_t arrivals = 0;
    int64_t drops = 0;
    int64_t transactions = 0;
};

void apply(Barrier& barrier, Change change, const Batch& batch, size_t lane) {
    const int64_t pending = barrier.pending - change.arrivals;
    const int64_t transactions = barrier.transactions + change.transactions;
    if (pending < 0 || change.drops > barrier.expected || std::abs(transactions) > Barrier::largest_count) {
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

/// From the barrier and the instruction's last operand, to its result.
using Operation = std::function<uint64_t(Barrier& barrier, uint64_t operand, const Batch& batch, size_t lane)>;

Operation operation_of(const ptx::Form& form) {
    if (form.has("inval")) {
        return [](Barrier& barrier, uint64_t, const Batch&, size_t) {
            barrier.expected = Barrier::invalidated;
            return 0;
        };
    }
    if (form.has("init")) {
        return [](Barrier& barrier, uint64_t count, const Batch& batch, size_t lane) {
            if (count == 0 || count > Barrier::largest_count) {
                fault("{} gives an mbarrier the count {}; it must be from 1 to 2^20 - 1", batch.describe(lane), count);
            }
            barrier = {static_cast<int64_t>(count), static_cast<int64_t>(count), 0, 0};
            return 0;
        };
    }
    if (form.has("test_wait") || form.has("try_wait")) {
        return [by_parity = form.has("parity")](Barrier& barrier, uint64_t operand, const Batch&, size_t) {
            return barrier.phase != (by_parity ? operand % 2 : operand >> phase_bit);
        };
    }
    // Copies finish at once, so the arrival that follows them undoes its own increment unless it is .noinc.
    const bool arrives = form.opcode == "cp" ? form.has("noinc") : form.has("arrive") || form.has("arrive_drop");
    const int64_t direction = form.has("expect_tx") ? 1 : (form.has("complete_tx") ? -1 : 0);
    return [=, drops = form.has("arrive_drop")](Barrier& barrier, uint64_t operand, const Batch& batch, size_t lane) {
        const uint64_t before = state_of(barrier);
        const auto count = static_cast<int64_t>(operand);
        const int64_t arrivals = arrives ? (direction == 0 ? count : 1) : 0;
        apply(barrier, {arrivals, drops ? arrivals : 0, direction * count}, batch, lane);
        return before;
    };
}

}  // namespace

void define_mbarrier(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.has("pending_count")) {
        const auto pending = [](uint64_t state) {
            return static_cast<uint32_t>((0 - (state >> first_count_bit)) & Barrier::largest_count);
        };
        return recipe.write(0, recipe.map(pending, recipe.read<uint64_t>(1)));
    }
    const size_t first = form.operands.front().written ? 1 : 0;
    const Wide address = recipe.read<uint64_t>(first);
    const Wide operand =
        recipe.operands() > first + 1 ? recipe.read<uint64_t>(first + 1) : recipe.constant<uint64_t>(1);
    const Wide result = recipe.temporary<uint64_t>();
    recipe.add([=, space = ptx::space_of(form), initialises = form.has("init"),
                operation = operation_of(form)](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            std::byte* memory = batch.reach(space, lane, batch[address][lane], sizeof(uint64_t), Batch::Access::write);
            auto barrier = load<Barrier>(memory);
            if (barrier.expected == Barrier::invalidated && !initialises) {
                fault("{} uses an mbarrier that was invalidated; initialise it again first", batch.describe(lane));
            }
            batch[result][lane] = operation(barrier, batch[operand][lane], batch, lane);
            store(memory, barrier);
        });
    });
    if (first == 1) {
        recipe.write(0, result);
    }
}

}  // namespace assay::model
