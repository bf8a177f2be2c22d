#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "model/core/heap.hpp"

namespace assay::model {

/// Global memory at one moment.
class Regions {
public:
    explicit Regions(std::vector<Region> by_rising_base);

    /// The last region that starts at or below the address, if any.
    [[nodiscard]] const Region* find(uint64_t address) const;

    /// Whether each starts and ends at a multiple of 4 bytes.
    [[nodiscard]] bool are_whole_words() const { return are_whole_words_; }

private:
    std::vector<Region> regions_;
    bool are_whole_words_;
};

/// Global memory. Threads may share one. Regions lie far apart, and an address is not soon used again, so a stray or
/// late access lands in no other region.
class AddressSpace {
public:
    /// The addresses that it chooses. The host has none of these, so pinned memory can keep its own.
    static constexpr uint64_t first_base = uint64_t{0x20} << 40;
    static constexpr uint64_t first_window = first_base - (uint64_t{1} << 40);  ///< Of the other state spaces.
    static constexpr uint64_t heap_base = first_base - Heap::extent;
    static constexpr uint64_t end_of_bases = uint64_t{0x50} << 40;

    /// Chooses a base for up to `room` bytes, and leaves it empty.
    uint64_t reserve(uint64_t room);

    uint64_t add(std::span<std::byte> bytes, bool writable);

    /// At a reserved base, or at the host's own address.
    void put(Region region);

    /// At a base of the caller's choice. False if other memory is there, or the window of another state space.
    bool put_if_free(Region region);

    void remove(uint64_t base) noexcept;

    /// The host's address of `bytes` bytes that lie in one region. Throws a fault otherwise.
    [[nodiscard]] std::byte* reach(uint64_t address, uint64_t bytes) const;

    [[nodiscard]] std::shared_ptr<const Regions> snapshot() const;

    /// It lasts from launch to launch.
    [[nodiscard]] Heap& heap() const { return heap_; }

private:
    struct Entry {
        Region region;
        uint64_t end = 0;  ///< Of its room and the gap after it.
    };

    mutable std::mutex mutex_;
    std::map<uint64_t, Entry> entries_;
    uint64_t next_base_ = first_base;
    mutable std::shared_ptr<const Regions> snapshot_;
    mutable Heap heap_{heap_base};
};

}  // namespace assay::model
