#pragma once

// Code made ready for the model. Each instruction is a step of a few actions, and each action a loop over many lanes.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/core/lanes.hpp"
#include "model/core/spaces.hpp"

namespace assay::model {

class Batch;

using Action = std::function<void(Batch&)>;

/// Threads that meet may come from different instructions, so they leave their operands here.
struct Mailboxes {
    Word members;  ///< For a barrier: 1 if the thread waits, 0 if it only arrives.
    Wide value;    ///< For a barrier: the thread's vote.
    Word first;    ///< For a barrier: its number.
    Word second;   ///< For a barrier: the threads that it expects, or 0 for all.
    Word result;   ///< From a barrier: the votes for.
    Word flag;     ///< From a barrier: the votes against.
};

struct Step {
    enum class Flow {
        next,
        branch,  ///< To `target`.
        jump,    ///< After `actions`, each thread to `target_of` its lane.
        exit,
        // These wait for other threads: `on_arrival` runs first, then `exchange` for all that met, then `actions`.
        meet_members,
        meet_warps,  ///< All threads of `warps` neighbouring warps.
        barrier,     ///< Without mailboxes, all of the group meet at one.
        cluster,     ///< Until each thread of the cluster has counted as many `cluster_arrivals`, or has left.
    };

    int line = 0;
    std::string instruction;
    Flow flow = Flow::next;

    /// Takes the lanes that skip the step out of the mask.
    std::function<void(Batch&, LaneMask&)> guard;
    size_t target = 0;
    std::function<size_t(Batch&, size_t lane)> target_of;
    unsigned warps = 1;

    /// What it does depends on the order of the batches, so it waits until all earlier ones have ended.
    bool needs_turn = false;

    /// Its actions are only loops over lanes, and writes of their results. They then spell out what they need, and
    /// work a uniform value out once. Before any other step, all that it reads is spelled out.
    bool has_only_loops = false;

    /// A barrier for all of a group, which waits and counts no votes.
    bool is_plain_barrier = false;

    /// For a report of a deadlock, if what it reads is more than a word that should change.
    std::string (*describe_wait)(const std::byte* cell, uint64_t address) = nullptr;

    std::vector<Slot> reads;
    std::vector<Slot> writes;
    std::vector<Action> on_arrival;
    Action exchange;
    std::vector<Action> actions;

    /// Tried first when every thread of the batch takes the step. Returns whether it did the step's whole work.
    std::function<bool(Batch&)> shortcut;
};

struct Program {
    struct Constant {
        Slot slot;
        uint64_t bits = 0;
    };

    std::vector<Step> steps;  ///< The last is an exit.
    MemoryRules memory;
    uint32_t lane_multiple = warp_size;  ///< A group takes a multiple of this many lanes.

    uint32_t slots = 0;
    uint32_t untouched_slots = 0;  ///< Of those. They take no room in the processor's cache.
    std::vector<Slot> registers;   ///< They start at zero.
    std::vector<Constant> constants;
    std::vector<Action> set_up;  ///< For each batch, before its first step.
    std::optional<Mailboxes> mailboxes;
    std::optional<Word> cluster_arrivals;  ///< A register.
};

}  // namespace assay::model
