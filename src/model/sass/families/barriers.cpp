#include <string_view>

#include "model/nvidia/cluster.hpp"
#include "model/nvidia/mbarrier.hpp"
#include "model/nvidia/warp.hpp"
#include "model/sass/families/addresses.hpp"
#include "model/sass/families/families.hpp"

namespace assay::model::sm90 {
namespace {

using nvidia::change_mbarrier;
using nvidia::MbarrierChange;
using nvidia::reach_mbarrier;

/// One register for both has the number in its low bits, and the threads from bit 16.
void define_barrier(Builder& builder) {
    const bool shares_register =
        builder.operand(0).kind == Operand::Kind::reg && builder.operand(1).kind == Operand::Kind::reg;
    const WordTerm number = op::extract(builder.raw(0), 0, 4);
    const WordTerm threads = op::extract(builder.raw(1), shares_register ? 16 : 0, 12);
    const WideTerm vote = builder.has("RED") ? op::resize<uint64_t>(builder.read(2)) : builder.constant<uint64_t>(0);
    const nvidia::BarrierVotes votes = nvidia::arrive_at_barrier(builder, !builder.has("ARV"), number, threads, vote);
    const auto is_constant = [](const Operand& operand) {
        return operand.kind == Operand::Kind::immediate || operand.is_fixed();
    };
    builder.step().is_plain_barrier = !builder.has("RED") && !builder.has("ARV") && is_constant(builder.operand(0)) &&
                                      is_constant(builder.operand(1)) && builder.operand(1).value == 0;
    if (builder.has("RED")) {
        const WordTerm outcome =
            builder.has("AND") ? op::is_zero(votes.votes_against) : op::is_not_zero(votes.votes_for);
        builder.write(hidden(Hidden::barrier_count), builder.has("POPC") ? votes.votes_for : op::negate(outcome));
    }
}

void define_barrier_result(Builder& builder) {
    builder.write(0, builder.raw(hidden(Hidden::barrier_count)));
    builder.write(1, op::is_not_zero(builder.raw(hidden(Hidden::barrier_count))));
}

/// The name says how many arrive, and what becomes of the transactions: 0, 1, R for as many more as the register says,
/// and X for that many complete.
MbarrierChange change_named(std::string_view name, uint32_t value, bool drops) {
    const uint32_t arrivals = name[1] == 'R' ? value : name[1] - '0';
    const int64_t transactions = name[3] == 'R' ? value : (name[3] == 'X' ? -int64_t{value} : name[3] - '0');
    return {arrivals, transactions, drops};
}

/// Each gets the high word of the barrier as the warp found it. With .TMASK, the low word is the threads that name the
/// same one. .RED gets nothing, and may name the barrier of another group.
void define_arrival(Builder& builder) {
    const std::string_view last = builder.instruction.modifiers.back();
    const std::string_view name = last.starts_with('A') && last.size() == 4 ? last : "A1TR";
    const WideTerm address = address_in(builder, Space::shared, builder.operand(1));
    const WordTerm value = builder.raw(2);
    const WideTerm state = builder.temporary<uint64_t>();
    const Space space = builder.has("RED") ? Space::cluster : Space::shared;
    builder.add([=, drops = builder.has("OPTOUT"), gives_mask = builder.has("TMASK")](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            batch[state][lane] =
                load<uint64_t>(reach_mbarrier(batch, lane, space, batch[address][lane], Access::update));
        });
        batch.for_each_lane([&](size_t lane) {
            change_mbarrier(batch, lane, space, batch[address][lane], change_named(name, batch[value][lane], drops));
            const uint64_t* const addresses = batch[address] + lane / warp_size * warp_size;
            uint32_t alike = 0;
            for (unsigned other = 0; gives_mask && other < warp_size; ++other) {
                alike |= (addresses[other] == batch[address][lane] ? 1U : 0U) << other;
            }
            store(batch[state] + lane, alike & batch.active()[lane / warp_size]);
        });
    });
    builder.write(0, state);
}

/// Whether the phase in the operand's top bit is over.
void define_phase_test(Builder& builder) {
    const WideTerm address = address_in(builder, Space::shared, builder.operand(1));
    builder.write(0, nvidia::test_mbarrier(builder, Space::shared, address, op::extract(builder.raw(2), 31, 1)));
}

void define_initialisation(Builder& builder) {
    if (!builder.operand(0).is_fixed()) {
        lacks("the old value of an mbarrier");
    }
    const WideTerm address = address_in(builder, Space::shared, builder.operand(1));
    const WideTerm value = builder.raw_pair(builder.operand(2));
    builder.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            store(reach_mbarrier(batch, lane, Space::shared, batch[address][lane], Access::write), batch[value][lane]);
        });
    });
}

/// .CCTL only makes the chip write a barrier back from its cache.
void define_memory_barrier(Builder& builder) {
    if (builder.has("ARRIVE")) {
        define_arrival(builder);
    } else if (builder.has("PHASECHK")) {
        define_phase_test(builder);
    } else if (builder.has("EXCH")) {
        define_initialisation(builder);
    }
}

/// The thread's earlier copies are done already.
void define_arrival_after_copies(Builder& builder) {
    const WideTerm address = address_in(builder, Space::shared, builder.operand(0));
    const MbarrierChange change =
        builder.has("ARVCNT") ? MbarrierChange{.arrivals = 1} : MbarrierChange{.transactions = -1};
    builder.add([=](Batch& batch) {
        batch.for_each_lane(
            [&](size_t lane) { change_mbarrier(batch, lane, Space::shared, batch[address][lane], change); });
    });
}

void define_cluster_arrival(Builder& builder) {
    nvidia::arrive_in_cluster(builder);
}

void define_cluster_wait(Builder& builder) {
    nvidia::await_cluster(builder);
}

}  // namespace

Definitions barrier_instructions() {
    static constexpr Definition all[] = {{"BAR", define_barrier},
                                         {"B2R", define_barrier_result},
                                         {"SYNCS", define_memory_barrier},
                                         {"CGABAR_ARV", define_cluster_arrival},
                                         {"CGABAR_WAIT", define_cluster_wait},
                                         {"ARRIVES", define_arrival_after_copies}};
    return all;
}

}  // namespace assay::model::sm90
