#include "replay/address_map.hpp"

#include <algorithm>

namespace assay::replay {

void AddressMap::add(DeviceSpan span, size_t index) {
    spans_[span.address] = {span.bytes, index};
    lowest_ = std::min(lowest_, span.address);
    highest_ = std::max(highest_, span.address + span.bytes);
}

bool AddressMap::has_pointer(std::span<const std::byte> bytes) const {
    bool found = false;
    for_each_pointer(bytes, [&](size_t, Target) { found = true; });
    return found;
}

}  // namespace assay::replay
