#include "backend/cuda/fixed_memory.hpp"

#include <algorithm>

namespace assay::cuda {

size_t FixedMemory::page_bytes() const {
    constexpr size_t reserved_at_once = size_t{32} << 20;  // The driver takes the process's addresses in such steps.
    size_t bytes = 1;
    if (context_.driver.has_replay_calls) {
        context_.enter().cuMemGetAllocationGranularity(&bytes, &properties_, 0);
    }
    return std::max(bytes, reserved_at_once);
}

bool FixedMemory::allocate(DeviceSpan span) const {
    const Driver& driver = context_.enter();
    Pointer address = 0;
    if (!driver.has_replay_calls || driver.cuMemAddressReserve(&address, span.bytes, 0, span.address, 0) != 0) {
        return false;
    }
    // The address was only a hint. Holding it with mmap while the driver starts would not help: the driver then
    // avoids it for good. A mapping keeps its memory after the handle is released.
    unsigned long long memory = 0;
    bool is_mapped = address == span.address && driver.cuMemCreate(&memory, span.bytes, &properties_, 0) == 0;
    if (is_mapped) {
        is_mapped = driver.cuMemMap(address, span.bytes, 0, memory, 0) == 0;
        driver.cuMemRelease(memory);
    }
    const AccessDescription access{.device = properties_.device};
    if (is_mapped && driver.cuMemSetAccess(address, span.bytes, &access, 1) == 0) {
        return true;
    }
    if (is_mapped) {
        driver.cuMemUnmap(address, span.bytes);
    }
    driver.cuMemAddressFree(address, span.bytes);
    return false;
}

void FixedMemory::free(DeviceSpan span) const noexcept {
    context_.enter().cuMemUnmap(span.address, span.bytes);
    context_.driver.cuMemAddressFree(span.address, span.bytes);
}

}  // namespace assay::cuda
