#pragma once

// What is remembered of the accesses to one line of memory.

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "model/hazards/facts.hpp"
#include "support/bits.hpp"

namespace assay::model::hazards {

inline constexpr size_t line_bytes = 128;
inline constexpr size_t word_bytes = sizeof(uint32_t);
inline constexpr size_t line_words = line_bytes / word_bytes;

/// A bit for each byte of a line.
using Bytes = uint128;
inline constexpr Bytes whole_line = ~Bytes{0};

inline Bytes bytes_from(size_t first, size_t count) {
    return whole_line >> (line_bytes - count) << first;
}

inline unsigned first_of(Bytes bytes) {
    const auto low = static_cast<uint64_t>(bytes);
    return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<uint64_t>(bytes >> 64));
}

/// Calls `visit(line, its bytes)` for the bytes from `first` and below `end`.
template <typename Visit>
void for_each_line(size_t first, size_t end, const Visit& visit) {
    while (first < end) {
        const size_t count = std::min(line_bytes - first % line_bytes, end - first);
        visit(first / line_bytes, bytes_from(first % line_bytes, count));
        first += count;
    }
}

// Between bytes and a bit for each word of a line.
Bytes bytes_of_words(uint32_t words);
uint32_t words_with_any_of(Bytes bytes);

/// Threads of one warp that reached a line in one step; or a copy or fill, which has only a command.
struct Record {
    Bytes bytes = 0;       ///< Those for which no later record stands in.
    uint32_t command = 0;  ///< Its number on the timeline.
    uint32_t step = 0;
    Time time = 0;
    uint32_t lanes = 0;
    uint32_t turn = 0;  ///< Of a strong access: how many strong writes the line has had, with this one.
    Subject subject;
    uint8_t first_byte = 0;
    uint8_t lane_bytes = 0;  ///< Neighbouring lanes each reached the next so many. If 0, any lane may have reached any.
    std::optional<Scope> strength;
    bool is_common = false;  ///< Each of the lanes reached all of the bytes.
    bool is_update = false;
    bool is_poll = false;
    bool may_be_cached = false;  ///< Of a write: another group has read the line before, and may still have it so.

    [[nodiscard]] uint32_t lanes_at(unsigned byte) const {
        return lane_bytes == 0 ? lanes : (lanes & (0 - lanes)) << (byte - first_byte) / lane_bytes;
    }

    /// The byte from which other lanes take over.
    [[nodiscard]] size_t end_of_lane_at(unsigned byte) const {
        return lane_bytes == 0 ? line_bytes
                               : std::min<size_t>(line_bytes, byte + lane_bytes - (byte - first_byte) % lane_bytes);
    }
};

/// Atomics of one launch with the device's scope have nothing to tell of each other.
inline bool are_peers(const Record& a, const Record& b) {
    return b.is_update && a.is_update && a.command == b.command && a.strength == Scope::device &&
           b.strength == Scope::device;
}

/// Oldest first. Most lines only ever have one, which takes no allocation.
class Records {
public:
    [[nodiscard]] std::span<Record> all() {
        return several_ ? std::span(*several_) : std::span(&only_, only_.bytes != 0 ? 1 : 0);
    }

    /// Past `limit` records, half of them are forgotten, those that tell least first.
    void add(const Record& record, size_t limit) {
        if (!several_ && only_.bytes == 0) {
            only_ = record;
        } else {
            add_another(record, limit);
        }
    }

    /// Of those that have no bytes left.
    void drop_empty() {
        if (several_) {
            std::erase_if(*several_, [](const Record& record) { return record.bytes == 0; });
        }
    }

    void clear() {
        only_.bytes = 0;
        if (several_) {
            several_->clear();
        }
    }

private:
    void add_another(const Record& record, size_t limit);
    void thin_out(size_t most);

    Record only_;
    std::unique_ptr<std::vector<Record>> several_;
};

/// So many records of each kind are kept for a line. Writes of different bytes always fit.
struct Limits {
    size_t writes = 2 * line_bytes + 2;
    size_t alike_writes = 0;  ///< Of those: updates, and stores of the same bytes.
    size_t reads = 0;
};

inline constexpr Limits shared_limits{.alike_writes = 32, .reads = 128};
inline constexpr Limits global_limits{.alike_writes = 6, .reads = 8};

inline Limits limits_of(Space space) {
    return space == Space::shared ? shared_limits : global_limits;
}

/// The records of a line. Those of the other kind than the access's may be null.
struct LineHistory {
    Records* writes = nullptr;
    Records* reads = nullptr;

    /// Whether another batch may have written while this one did, so that it cannot be told who changed what.
    bool is_contended = false;

    /// How many strong writes it has had.
    [[nodiscard]] uint32_t turns() const;

    void add_write(const Record& write, Limits limits) const;

    /// For an access that is known to race with none of them. An update gets the next turn.
    void add(Record record, Access access, Limits limits) const;
};

}  // namespace assay::model::hazards
