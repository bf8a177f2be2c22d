#pragma once

// A kernel made ready for the model. Each instruction is a few actions, and each action a loop over many lanes.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "isa/ptx/syntax.hpp"

namespace assay::model {

class Batch;

inline constexpr unsigned warp_size = 32;
inline constexpr uint32_t whole_warp = 0xffffffff;
inline constexpr unsigned warps_per_warpgroup = 4;

/// An array with a value for each lane of a batch. Narrower values are kept zero-extended in 32 bits.
struct Slot {
    uint32_t index = 0;
    bool is_wide = false;  ///< Its values have 64 bits, and it takes up the next index too.
};

template <typename Value>
struct Lanes {
    uint32_t index = 0;

    [[nodiscard]] Slot slot() const { return {index, sizeof(Value) == sizeof(uint64_t)}; }
};

using Word = Lanes<uint32_t>;
using Wide = Lanes<uint64_t>;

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
        branch,          ///< To `targets[0]`.
        indexed_branch,  ///< To `targets[selector]`.
        exit,
        // These wait for other threads: `on_arrival` runs first, then `exchange` for all that met, then `actions`.
        meet_members,
        meet_warp,
        meet_warpgroup,
        barrier,
    };

    int line = 0;
    std::string instruction;
    Flow flow = Flow::next;
    std::optional<Word> guard;
    bool guard_is_inverted = false;
    std::vector<size_t> targets;
    Word selector;

    std::vector<Slot> reads;
    std::vector<Action> on_arrival;
    Action exchange;
    std::vector<Action> actions;

    /// Tried first when every thread of the batch is here. Returns whether it did the step's whole work.
    std::function<bool(Batch&)> shortcut;
};

struct Program {
    /// Hopper reserves the shared memory below this address.
    static constexpr uint64_t first_shared_address = 1024;
    static constexpr uint64_t most_shared_bytes = uint64_t{227} << 10;

    struct Constant {
        Slot slot;
        uint64_t bits = 0;
    };

    std::vector<Step> steps;
    uint32_t slots = 0;
    std::vector<Slot> registers;  ///< They start at zero.
    std::vector<Constant> constants;
    std::vector<Action> set_special_registers;
    std::optional<Mailboxes> mailboxes;

    uint64_t argument_bytes = 0;
    uint64_t static_shared_bytes = 0;
    uint64_t local_bytes = 0;
    std::optional<Dim3> required_group;
    std::optional<Dim3> largest_group;
};

}  // namespace assay::model
