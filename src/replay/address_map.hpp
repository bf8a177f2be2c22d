#pragma once

#include <map>

#include "runtime/backend.hpp"
#include "support/bits.hpp"

namespace assay::replay {

/// Calls `visit(offset, word)` for each aligned 64-bit word of `bytes` from `lowest` to `highest`.
template <typename Visit>
void for_each_word_between(std::span<const std::byte> bytes, uint64_t lowest, uint64_t highest, const Visit& visit) {
    for (size_t offset = 0; lowest <= highest && offset + sizeof(uint64_t) <= bytes.size();
         offset += sizeof(uint64_t)) {
        if (const auto word = load<uint64_t>(&bytes[offset]); word - lowest <= highest - lowest) {
            visit(offset, word);
        }
    }
}

/// Finds the pointers into some spans of memory. One just past a span's end counts too.
class AddressMap {
public:
    struct Target {
        size_t index = 0;  ///< As given to `add`.
        uint64_t delta = 0;
    };

    void add(DeviceSpan span, size_t index);

    /// Calls `visit(offset, Target)` for each aligned word of `bytes` that is such a pointer.
    template <typename Visit>
    void for_each_pointer(std::span<const std::byte> bytes, const Visit& visit) const {
        for_each_word_between(bytes, lowest_, highest_, [&](size_t offset, uint64_t word) {
            const auto& [base, entry] = *std::prev(spans_.upper_bound(word));
            if (word - base <= entry.bytes) {
                visit(offset, Target{entry.index, word - base});
            }
        });
    }

    [[nodiscard]] bool has_pointer(std::span<const std::byte> bytes) const;

private:
    struct Entry {
        uint64_t bytes;
        size_t index;
    };

    std::map<uint64_t, Entry> spans_;
    uint64_t lowest_ = UINT64_MAX;
    uint64_t highest_ = 0;
};

}  // namespace assay::replay
