#pragma once

// What an instruction set tells the checker of its code.

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/core/program.hpp"
#include "runtime/hazard.hpp"

namespace assay::model::hazards {

enum class Scope : uint8_t { group, cluster, device };
inline constexpr size_t scopes = 3;

/// Who makes an access: a thread, or some part of the chip that works for it while it goes on.
enum class Agent : uint16_t {
    thread,
    copy,          ///< To shared memory, a few bytes a thread.
    store_reads,   ///< Of a bulk store.
    store_writes,  ///< Likewise.
    product,       ///< Of a warpgroup.
    // These stand for a thread's writes, once a proxy fence has shown them to bulk copies and products.
    shared_proxy,
    global_proxy,
    delivery,            ///< A bulk copy that tells an mbarrier. Each mbarrier has a number from here on.
    map_proxy = 0x8000,  ///< A proxy for all tensor maps. Each map has a number after it.
};

/// Far-off maps may share one.
inline Agent proxy_of_map_at(uint64_t address) {
    constexpr uint64_t map_bytes = 128;
    return static_cast<Agent>(static_cast<uint64_t>(Agent::map_proxy) + 1 + address / map_bytes % INT16_MAX);
}

/// Makes work wait on a counter, on which work finishes in order.
struct Ticket {
    uint8_t counter = 0;
    bool counts = true;         ///< If not, it finishes with the next one that does.
    bool is_in_order = true;    ///< If not, only a wait for all of the counter's work tells that it has finished.
    std::vector<Agent> agents;  ///< Their accesses so far finish with it.

    // Registers that are not to be used until then.
    std::vector<uint32_t> results;
    std::vector<uint32_t> sources;  ///< These may be read.
};

struct Wait {
    uint8_t counter = 0;
    uint32_t most_pending = 0;
    std::optional<Agent> all_of;  ///< It also waits for what that agent has on no ticket yet.
};

/// Of one step.
struct Meaning {
    enum class Meeting : uint8_t {
        none,
        lanes,            ///< It orders the accesses of a warp's threads that meet at it.
        aligned_barrier,  ///< All of the group must come to this very instruction.
        cluster_arrival,
        cluster_wait,
    };

    /// How its results depend on values that were never written.
    enum class Use : uint8_t {
        opaque,  ///< It cannot be run twice. Its results count as written.
        moves,
        computes,
        shows,  ///< It prints memory.
    };

    // ---- Its accesses

    bool accesses = false;
    bool is_in_shared = false;  ///< It can reach no other memory.
    bool uses_mbarrier = false;
    Agent agent = Agent::thread;
    std::optional<Scope> strength;  ///< Two strong accesses do not race if each has the other's thread in scope.
    bool releases = false;          ///< This and the next also hold for an mbarrier or a cluster's barrier.
    bool acquires = false;
    bool is_poll = false;   ///< It reads a flag that a plain store may set.
    bool is_guess = false;  ///< What it reads is only a guess, for an atomic that follows.
    bool replaces = false;  ///< An exchange, or a compare-and-swap.
    bool compares = false;

    // ---- What else it orders

    std::optional<Scope> release_fence;
    std::optional<Scope> acquire_fence;
    std::vector<Agent> proxies;     ///< Of a proxy fence.
    std::vector<Slot> map_address;  ///< If that is for one tensor map: a wide slot or two words, to add to the offset.
    uint64_t map_offset = 0;
    bool follows_copies = false;  ///< Its mbarrier also learns of the thread's earlier copies.
    Meeting meeting = Meeting::none;
    std::vector<Wait> waits;  ///< Before it.
    std::vector<Ticket> tickets;

    // ---- Its registers

    Use use = Use::opaque;
    bool is_call = false;
    bool only_converges = false;  ///< It has no effect but on which threads run together.
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
    std::vector<uint32_t> reads;  ///< Numbered as on tickets.
    std::vector<uint32_t> writes;
    std::optional<uint32_t> too_soon_after;  ///< The step whose result it reads before that has had time.

    // ---- Worked out by `Explanation::finish`

    std::vector<Slot> overwritten_inputs;
    bool orders = false;
    bool is_heeded = false;  ///< Some step may read one of its outputs.
};

struct Explanation {
    /// How far the threads of a warp are in order with each other.
    enum class Rules : uint8_t {
        strict,     ///< Only where they synchronise.
        converged,  ///< Also wherever they run together. Any strong read acquires within its group.
        waves,      ///< As that, and a wave is always together.
    };

    /// Call it once the meanings are there.
    void finish();

    Rules rules = Rules::strict;
    std::vector<Meaning> meanings;  ///< By step.
    std::function<CodePlace(size_t step)> place_of;

    /// Such as "tile + 8", or no text.
    std::function<std::string(Space space, uint64_t address)> variable_at;

    std::string wait_advice;  ///< For a register that is used too early.

    bool has_acquires = false;
    bool has_async_proxy = false;
    bool has_partial_barriers = false;  ///< Some threads of a group may wait for only some others.
    bool has_polls = false;
    bool has_strong_stores = false;
};

/// Sorts them too.
void drop_repeats(std::vector<Slot>& slots);

/// Marks each load whose value goes straight into the next compare-and-swap.
void mark_guesses(std::span<Meaning> meanings, const Program& program);

/// Whether any output of the step `source` flows, going down the code, into an input of the step `user`.
bool flows_into(std::span<const Meaning> meanings, size_t source, size_t user);

/// A variable of the code.
struct NamedRange {
    Space space = Space::global;
    uint64_t address = 0;
    uint64_t bytes = 0;
    std::string name;
};

/// For `Explanation::variable_at`.
std::string name_among(std::span<const NamedRange> variables, Space space, uint64_t address);

}  // namespace assay::model::hazards
