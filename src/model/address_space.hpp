#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace assay::model {

/// Host memory at a device address.
struct Region {
    uint64_t base = 0;
    std::span<std::byte> bytes;
    bool writable = true;

    [[nodiscard]] bool holds(uint64_t address, uint64_t size) const {
        return address - base <= bytes.size() && size <= bytes.size() - (address - base);
    }
    [[nodiscard]] std::byte* at(uint64_t address) const { return bytes.data() + (address - base); }
};

/// Global memory. Regions lie gigabytes apart, so a stray access does not land in a neighbour.
class AddressSpace {
public:
    /// Below every address that `add` gives.
    static constexpr uint64_t module_variables = uint64_t{0x1f} << 40;

    uint64_t add(std::span<std::byte> bytes, bool writable);
    void add_module_variables(std::span<std::byte> bytes);
    void remove(uint64_t base) noexcept;

    /// The last region that starts at or below the address, if any.
    [[nodiscard]] const Region* find(uint64_t address) const;

private:
    std::vector<Region> regions_;  // By rising base.
};

}  // namespace assay::model
