#include "model/address_space.hpp"

#include <algorithm>

#include "support/bits.hpp"

namespace assay::model {

uint64_t AddressSpace::add(std::span<std::byte> bytes, bool writable) {
    constexpr uint64_t first_base = uint64_t{0x20} << 40;
    constexpr uint64_t spacing = uint64_t{1} << 36;
    const auto extent = [](size_t size) { return round_up(size, spacing) + spacing; };
    uint64_t base = first_base;
    auto next = std::ranges::lower_bound(regions_, base, {}, &Region::base);
    for (; next != regions_.end() && base + extent(bytes.size()) > next->base; ++next) {
        base = next->base + extent(next->bytes.size());
    }
    regions_.insert(next, {base, bytes, writable});
    return base;
}

void AddressSpace::add_module_variables(std::span<std::byte> bytes) {
    regions_.insert(regions_.begin(), {module_variables, bytes});
}

void AddressSpace::remove(uint64_t base) noexcept {
    std::erase_if(regions_, [base](const Region& region) { return region.base == base; });
}

const Region* AddressSpace::find(uint64_t address) const {
    const auto after = std::ranges::upper_bound(regions_, address, {}, &Region::base);
    return after == regions_.begin() ? nullptr : &*(after - 1);
}

}  // namespace assay::model
