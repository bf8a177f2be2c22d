#pragma once

#include <map>
#include <mutex>

#include "runtime/backend.hpp"

namespace assay {

/// The memory that a runtime has handed out, by address. Threads may share one.
class Allocations {
public:
    struct Entry {
        DeviceSpan device;
        std::byte* host = nullptr;  ///< For pinned memory.
    };

    /// A module's variable may be added more than once, and is then removed as often.
    void add(Entry entry);
    void remove(Entry entry) noexcept;

    [[nodiscard]] std::optional<Entry> at_device(DeviceAddress address) const;

    /// Pinned memory that has any of `bytes` bytes from `address`.
    [[nodiscard]] std::optional<Entry> at_host(uintptr_t address, size_t bytes = 1) const;

    /// One side of a copy or fill. Throws an Error if the rows overlap, or leave the memory that they start in.
    [[nodiscard]] CopyCall::End locate(CopySource place, size_t pitch, Extent extent) const;

private:
    using Table = std::multimap<uint64_t, Entry>;

    [[nodiscard]] std::optional<Entry> find(const Table& table, uint64_t address, size_t bytes) const;

    mutable std::mutex mutex_;
    Table by_device_;
    Table by_host_;
};

}  // namespace assay
