#pragma once

#include <unordered_set>

#include "capture/capture_writer.hpp"
#include "capture/driver_calls.hpp"

namespace assay::capture {

/// The memory of the thread's current context. It asks the driver, so no allocation has to be watched for.
class DriverMemory final : public ProgramMemory {
public:
    DriverMemory();

    DeviceSpan plausible_addresses() override;
    std::optional<DeviceSpan> allocation_at(DeviceAddress address) override;
    void read(std::span<std::byte> to, DeviceAddress from) override;

private:
    [[nodiscard]] std::optional<DeviceSpan> mapping_at(DeviceAddress address) const;
    [[nodiscard]] DeviceSpan with_neighbours(DeviceSpan mapping, DeviceSpan reservation) const;

    const cuda::Driver& driver_ = cuda::Driver::get();
    const DriverCalls& calls_ = DriverCalls::get();
    int device_ = 0;
    std::vector<std::pair<uint64_t, uint64_t>> mapped_;
    std::unordered_set<uint64_t> misses_;
};

}  // namespace assay::capture
