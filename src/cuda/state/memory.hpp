#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/state/device.hpp"

namespace assay::libcuda {

/// A cudaMemPool_t. Each allocation is the model's own, so that it has its own bounds; a pool only keeps the figures.
struct Pool {
    /// By cudaMemPoolAttr. The three before `threshold` are of type int.
    enum Attribute { first = 1, threshold = 4, reserved, most_reserved, used, most_used, end };

    static const std::shared_ptr<Pool>& usual();

    void take(size_t bytes);
    void give_back(size_t bytes);
    void trim_to(size_t bytes);

    std::mutex mutex;
    std::array<uint64_t, end> attribute = {0, 1, 1, 1};
};

struct Allocation {
    enum class Kind : uint8_t { device, managed, pinned, registered };

    Kind kind = Kind::device;
    uint64_t address = 0;  ///< As the program has it.
    size_t bytes = 0;
    unsigned flags = 0;
    Context* context = nullptr;
    std::shared_ptr<Pool> pool;
    std::shared_ptr<const void> owner;
    uint64_t id = 0;
    bool is_of_capture = false;
};

/// `bytes` is above 0. The program cannot free these until they are listed.
std::shared_ptr<Allocation> allocate(Allocation::Kind kind, size_t bytes);
std::shared_ptr<Allocation> pin(void* start, size_t bytes);

/// Counts towards the card's memory for as long as the result lives. Throws an Error if it is full.
std::shared_ptr<const void> charge_card(size_t bytes);
MemoryUse memory_use();

/// Returns the address.
uint64_t list(const std::shared_ptr<Allocation>& allocation);

/// Null unless one that is listed has the address.
std::shared_ptr<Allocation> allocation_at(uint64_t address);

/// Throws an Error unless one of those kinds starts there.
std::shared_ptr<Allocation> unlist(uint64_t address, std::initializer_list<Allocation::Kind> kinds);

/// Those that were made during a capture.
std::vector<std::shared_ptr<Allocation>> allocations_of_captures();

/// Releasing memory waits for the device, which cudaFreeAsync must not. So it is put off until the host waits anyway,
/// or there is much of it.
void defer_free(std::shared_ptr<Allocation> allocation);
void finish_deferred_frees();

/// Gives back what the pools need not keep.
void trim_pools();

void release_memory_of(const Context& context);

}  // namespace assay::libcuda
