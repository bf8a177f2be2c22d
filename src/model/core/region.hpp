#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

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

}  // namespace assay::model
