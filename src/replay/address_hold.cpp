#include "replay/address_hold.hpp"

#include <sys/mman.h>

#include <map>

#include "support/bits.hpp"
#include "support/platform.hpp"

namespace assay::replay {

AddressHold::AddressHold(const std::vector<Region>& regions) {
    constexpr uint64_t largest_page = uint64_t{32} << 20;
    std::multimap<uint64_t, uint64_t> ends;
    for (const Region& region : regions) {
        if (region.variable.empty() && region.place.address >= largest_page &&
            region.place.address <= largest_address) {
            ends.emplace(region.place.address / largest_page * largest_page,
                         round_up(region.place.address + region.place.bytes, largest_page));
        }
    }
    uint64_t covered = 0;
    for (const auto& [first, end] : ends) {
        if (const uint64_t start = std::max(first, covered); start < end && hold_addresses(start, end - start)) {
            held_.push_back({start, end - start});
        }
        covered = std::max(covered, end);
    }
}

AddressHold::~AddressHold() {
    for (const DeviceSpan& span : held_) {
        ::munmap(reinterpret_cast<void*>(span.address), span.bytes);
    }
}

}  // namespace assay::replay
