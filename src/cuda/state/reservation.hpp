#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "cuda/state/device.hpp"
#include "support/descriptor.hpp"

namespace assay::libcuda {

/// What cuMemCreate gives.
struct PhysicalMemory {
    explicit PhysicalMemory(size_t size);

    std::shared_ptr<const void> charge;
    Descriptor file;
    size_t bytes;
    std::atomic<int> references = 1;  ///< The program's; each mapping has a share too.
    std::array<std::byte, 32> properties{};
};

/// Addresses of the device, with as many of the host's in which the same memory is mapped.
class Reservation {
public:
    enum class Access : uint8_t { none, read, read_and_write };

    struct Mapping {
        size_t bytes = 0;
        std::shared_ptr<PhysicalMemory> memory;
        Access access = Access::none;
    };

    Reservation(size_t bytes, size_t alignment);
    Reservation(const Reservation&) = delete;
    Reservation& operator=(const Reservation&) = delete;
    ~Reservation();

    [[nodiscard]] DeviceSpan span() const { return span_; }
    [[nodiscard]] bool has_mappings() const { return !mappings_.empty(); }

    /// All of these throw an Error for a range that is not as they need it.
    void map(DeviceSpan range, const std::shared_ptr<PhysicalMemory>& memory);
    void unmap(DeviceSpan range);
    void set_access(DeviceSpan range, Access access);
    [[nodiscard]] const Mapping& mapping_at(uint64_t address) const;

private:
    using Mappings = std::map<uint64_t, Mapping>;

    std::ranges::subrange<Mappings::iterator> whole_mappings_of(DeviceSpan range);
    [[nodiscard]] std::byte* on_host(uint64_t address) const { return host_ + (address - span_.address); }

    /// Neighbours with the same access become one region of the model, so that a copy can span them.
    void show_to_kernels();

    std::byte* host_ = nullptr;
    uint64_t base_ = 0;
    DeviceSpan span_;
    Mappings mappings_;
    std::vector<DeviceMemory> regions_;
};

}  // namespace assay::libcuda
