#include <bit>

#include "model/nvidia/mbarrier.hpp"
#include "model/ptx/families/families.hpp"
#include "number/operations/fields.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

using nvidia::Mbarrier;

/// Calls `visit(batch, lane, address, operand)`. The operand is 1 if the instruction has none.
template <typename Visit>
void add_for_each_barrier(Recipe& recipe, Visit visit) {
    const size_t first = recipe.form().operands.front().written ? 1 : 0;
    const Wide address = recipe.read<uint64_t>(first);
    const Word operand = recipe.operands() > first + 1 ? recipe.read(first + 1) : recipe.constant(1);
    recipe.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) { visit(batch, lane, batch[address][lane], batch[operand][lane]); });
    });
}

void define_beginning_or_end(Recipe& recipe) {
    add_for_each_barrier(recipe, [space = memory_space(recipe.form()), ends = recipe.form().has("inval")](
                                     Batch& batch, size_t lane, uint64_t address, uint32_t count) {
        if (count == 0 || count >= Mbarrier::count_limit) {
            fault("{} gives an mbarrier the count {}; it must be from 1 to 2^20 - 1", batch.describe(lane), count);
        }
        std::byte* const cell = nvidia::reach_mbarrier(batch, lane, space, address, Access::write);
        const uint32_t negated = Mbarrier::count_limit - count;
        Mbarrier barrier = ends ? load<Mbarrier>(cell) : Mbarrier{.expected = negated, .pending = negated};
        barrier.is_invalidated = ends ? 1 : 0;
        store(cell, barrier);
    });
}

/// An arrival gives the high half of the barrier as it was.
void define_change(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    // Copies finish at once, so the arrival that follows them undoes its own increment unless it is .noinc.
    const bool arrives = form.opcode == "cp" ? form.has("noinc") : form.has("arrive") || form.has("arrive_drop");
    const int64_t sign = meaning_of<int>(form, {{"expect_tx", 1}, {"complete_tx", -1}}).value_or(0);
    const WideTerm state = recipe.temporary<uint64_t>();
    add_for_each_barrier(recipe, [=, space = memory_space(form), drops = form.has("arrive_drop")](
                                     Batch& batch, size_t lane, uint64_t address, uint32_t count) {
        const nvidia::MbarrierChange change{arrives ? (sign == 0 ? count : 1) : 0, sign * count, drops};
        batch[state][lane] =
            std::bit_cast<uint64_t>(nvidia::change_mbarrier(batch, lane, space, address, change)) & ~low_bits(32);
    });
    if (form.operands.front().written) {
        recipe.write(0, state);
    }
}

}  // namespace

void define_mbarrier(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.has("pending_count")) {
        recipe.write(0, each([](uint64_t state) { return std::bit_cast<Mbarrier>(state).missing_arrivals(); },
                             recipe.read<uint64_t>(1)));
    } else if (form.has("test_wait") || form.has("try_wait")) {
        const WordTerm parity =
            op::resize<uint32_t>(op::extract(recipe.read<uint64_t>(2), form.has("parity") ? 0 : 63, 1));
        recipe.write(0, nvidia::test_mbarrier(recipe, memory_space(form), recipe.read<uint64_t>(1), parity));
    } else if (form.has("init") || form.has("inval")) {
        define_beginning_or_end(recipe);
    } else {
        define_change(recipe);
    }
}

}  // namespace assay::model
