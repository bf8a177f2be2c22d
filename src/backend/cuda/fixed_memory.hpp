#pragma once

#include "backend/cuda/driver.hpp"
#include "runtime/backend.hpp"

namespace assay::cuda {

/// Memory at addresses of the caller's choice, through the driver's calls for virtual memory.
class FixedMemory {
public:
    FixedMemory(Context context, int device) : context_(context), properties_{.device = device} {}

    [[nodiscard]] size_t page_bytes() const;
    [[nodiscard]] bool allocate(DeviceSpan span) const;
    void free(DeviceSpan span) const noexcept;

private:
    Context context_;
    AllocationProperties properties_;
};

}  // namespace assay::cuda
