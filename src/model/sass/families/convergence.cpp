// How the threads of a warp come together again after a branch.

#include <bit>

#include <numeric>
#include <span>
#include "model/nvidia/warp.hpp"
#include "model/sass/families/families.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {
namespace {

/// The slots that say who waits for whom at one convergence barrier.
struct BarrierState {
    Word members;  ///< Each thread's copy of the barrier's mask.
    Word awaited;
    Word awaited_members;
    uint32_t tag;  ///< The value of `awaited` at this barrier.

    BarrierState(Builder& builder, unsigned number)
        : members(builder.registers.named(Operand::Kind::barrier, number)),
          awaited(*builder.destination(hidden(Hidden::awaited_barrier))),
          awaited_members(builder.slots().mailboxes().members),
          tag(number + 1) {}

    /// Calls `choose(first lane of a warp, the barrier's threads, the active ones among them)`. The threads that it
    /// returns no longer wait for the rest, nor the rest for them.
    template <typename Choose>
    void split(Batch& batch, const Choose& choose) const {
        for (const Word word : {members, awaited, awaited_members}) {
            batch.will_write(word.slot(), true);
        }
        batch.for_each_warp([&](size_t first, uint32_t lanes) {
            while (lanes != 0) {
                const uint32_t own = lanes & (0 - lanes);
                const uint32_t all = batch[members][first + std::countr_zero(lanes)];
                if ((all & own) != 0) {
                    separate(batch, first, all, choose(first, all, lanes & all));
                }
                lanes &= ~((all & own) != 0 ? all : own);
            }
        });
    }

    [[nodiscard]] uint32_t waiting(const Batch& batch, size_t first) const {
        uint32_t lanes = 0;
        for (unsigned lane = 0; lane < warp_size; ++lane) {
            lanes |= lane_bits[lane] & (batch[awaited][first + lane] == tag ? UINT32_MAX : 0);
        }
        return lanes;
    }

    /// A thread at a WARPSYNC may wait for one that waits for it here. On the chip the barrier then goes on without it.
    void leave_out_teams(Batch& batch, Word awaited_team) const {
        for (const Word word : {members, awaited, awaited_members, awaited_team}) {
            batch.will_write(word.slot(), true);
        }
        batch.for_each_warp([&](size_t first, uint32_t /*active*/) {
            const std::span teams(batch[awaited_team] + first, warp_size);
            if (std::reduce(teams.begin(), teams.end(), 0U, std::bit_or()) == 0) {
                return;
            }
            const uint32_t here = waiting(batch, first);
            uint32_t stuck = 0;
            for (unsigned lane = 0; lane < warp_size; ++lane) {
                stuck |= ((teams[lane] & here & batch[members][first + lane]) != 0 ? 1U : 0U) << lane;
            }
            while (stuck != 0) {
                const uint32_t all = batch[members][first + std::countr_zero(stuck)];
                separate(batch, first, all, stuck & all);
                stuck &= ~all & (stuck - 1);
            }
        });
    }

private:
    void separate(const Batch& batch, size_t first, uint32_t all, uint32_t part) const {
        for (unsigned lane = 0; part != 0 && lane < warp_size; ++lane) {
            if (bit_field(all, lane, 1) == 0 || batch[members][first + lane] != all) {
                continue;
            }
            const uint32_t together = bit_field(part, lane, 1) != 0 ? part : all & ~part;
            batch[members][first + lane] = together;
            if (batch[awaited][first + lane] == tag) {
                batch[awaited_members][first + lane] = together;
            }
        }
    }
};

/// The barrier's threads for one that is among them, else only itself.
WordTerm awaited_threads(Builder& builder, Word members) {
    const WordTerm awaited = builder.temporary();
    builder.add([=](Batch& batch) {
        const auto choose = [](uint32_t* out, const uint32_t* in, size_t warps) {
            for (size_t warp = 0; warp < warps; ++warp, out += warp_size, in += warp_size) {
                ASSAY_INDEPENDENT_LANES
                for (uint32_t lane = 0; lane < warp_size; ++lane) {
                    out[lane] = (in[lane] >> lane & 1) != 0 ? in[lane] : 1U << lane;
                }
            }
        };
        vectorised(choose, batch[awaited] + batch.first_lane(), batch[members] + batch.first_lane(),
                   batch.lane_count() / warp_size);
    });
    return awaited;
}

/// After a thread has come to one of these barriers or to a WARPSYNC.
void resolve_mutual_waits(Builder& builder, uint32_t barriers) {
    builder.finish();  // They need the writes so far.
    for (; barriers != 0 && builder.registers.has_warp_synchronisation; barriers &= barriers - 1) {
        builder.add([barrier = BarrierState(builder, std::countr_zero(barriers)),
                     team = *builder.destination(hidden(Hidden::awaited_team))](Batch& batch) {
            barrier.leave_out_teams(batch, team);
        });
    }
}

void define_set_up(Builder& builder) {
    builder.require(builder.operand(0));
    builder.write(1, nvidia::active_lanes(builder));
    builder.step().shortcut = [barrier = builder.destination(builder.operand(1)).value()](Batch& batch) {
        const bool has_whole_warps = batch.threads_per_group() % warp_size == 0;
        if (has_whole_warps) {
            batch.set_linear(barrier.slot(), {whole_warp});
        }
        return has_whole_warps;
    };
}

/// A thread that is not in the barrier passes.
void define_reconvergence(Builder& builder) {
    builder.require(builder.operand(0));
    builder.registers.team_use = RegisterFile::TeamUse::none;
    builder.step().instruction = fmt::format("BSYNC B{}", builder.operand(1).number);
    builder.write(hidden(Hidden::awaited_barrier), builder.constant(builder.operand(1).number + 1));
    resolve_mutual_waits(builder, 1U << builder.operand(1).number);
    nvidia::synchronise_warp(builder, awaited_threads(builder, builder.raw(1)));
    builder.write(hidden(Hidden::awaited_barrier), builder.constant(0));
    // In a recursion, threads at one instruction may wait for different sets of threads.
    builder.step().shortcut = [members = builder.destination(builder.operand(1)).value()](Batch& batch) {
        return batch.is_uniform(members.slot());
    };
}

void define_break(Builder& builder) {
    builder.require(builder.operand(0));
    builder.add([barrier = BarrierState(builder, builder.operand(1).number)](Batch& batch) {
        barrier.split(batch, [](size_t /*first*/, uint32_t /*all*/, uint32_t active) { return active; });
    });
    builder.write(1, builder.constant(0));
}

/// Threads that wait at a convergence barrier for these go on without them, or a lock's holder could never release it.
void let_waiting_threads_go(Builder& builder) {
    builder.require(builder.operand(0));
    for (uint32_t rest = builder.registers.used_barriers; rest != 0; rest &= rest - 1) {
        builder.add([barrier = BarrierState(builder, std::countr_zero(rest))](Batch& batch) {
            barrier.split(batch, [&](size_t first, uint32_t all, uint32_t /*active*/) {
                return barrier.waiting(batch, first) & all;
            });
        });
    }
}

void define_yield(Builder& builder) {
    let_waiting_threads_go(builder);
    builder.step().shortcut = [](Batch& /*batch*/) { return true; };  // Where all are here, none waits.
}

void define_sleep(Builder& builder) {
    let_waiting_threads_go(builder);
    if (!builder.has("SYNCS")) {
        nvidia::add_sleep(builder, builder.raw(1));
    }
}

void define_barrier_move(Builder& builder) {
    builder.write(0, builder.raw(1));
    if (builder.has("CLEAR")) {
        builder.write(1, builder.constant(0));
    }
}

/// The threads of a collective may come from different places, so they meet at the operation within it.
void define_warp_synchronisation(Builder& builder) {
    builder.require(builder.operand(0));
    builder.step().instruction = "WARPSYNC";
    const WordTerm members = builder.has("ALL") ? builder.constant(whole_warp) : builder.raw(1);
    builder.registers.team_use =
        builder.choose<RegisterFile::TeamUse>({{"COLLECTIVE", RegisterFile::TeamUse::until_end_of_collective},
                                               {"EXCLUSIVE", RegisterFile::TeamUse::until_next_branch}},
                                              RegisterFile::TeamUse::none);
    if (builder.registers.team_use != RegisterFile::TeamUse::none) {
        builder.write(hidden(Hidden::team), members);
    }
    builder.write(hidden(Hidden::awaited_team), members);
    resolve_mutual_waits(builder, builder.registers.used_barriers);
    if (!builder.has("COLLECTIVE")) {
        nvidia::synchronise_warp(builder, members);
        builder.write(hidden(Hidden::awaited_team), builder.constant(0));
    }
    if (builder.has("ALL") && builder.registers.team_use == RegisterFile::TeamUse::none) {
        builder.step().shortcut = [](Batch& /*batch*/) { return true; };
    }
}

void define_end_of_collective(Builder& builder) {
    builder.require(builder.operand(0));
    builder.registers.team_use = RegisterFile::TeamUse::none;
    builder.step().instruction = "WARPSYNC";
    nvidia::synchronise_warp(builder, builder.raw(hidden(Hidden::team)));
    builder.write(hidden(Hidden::awaited_team), builder.constant(0));
}

}  // namespace

Definitions convergence_instructions() {
    static constexpr Definition all[] = {{"BSSY", define_set_up},
                                         {"BSYNC", define_reconvergence},
                                         {"BREAK", define_break},
                                         {"YIELD", define_yield},
                                         {"NANOSLEEP", define_sleep},
                                         {"BMOV", define_barrier_move},
                                         {"WARPSYNC", define_warp_synchronisation},
                                         {"ENDCOLLECTIVE", define_end_of_collective}};
    return all;
}

}  // namespace assay::model::sm90
