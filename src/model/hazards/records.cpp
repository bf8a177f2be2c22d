#include "model/hazards/records.hpp"

#include <algorithm>
#include <ranges>

namespace assay::model::hazards {

Bytes bytes_of_words(uint32_t words) {
    static constexpr auto of_eight_words = [] {
        std::array<uint32_t, 256> table{};
        for (size_t index = 1; index < table.size(); ++index) {
            table.at(index) = table.at(index / 2) << word_bytes | (index % 2 == 0 ? 0 : low_bits(word_bytes));
        }
        return table;
    }();
    const auto of_sixteen = [](uint32_t half) {
        return uint64_t{of_eight_words[bit_field(half, 8, 8)]} << 32 | of_eight_words[bit_field(half, 0, 8)];
    };
    return Bytes{of_sixteen(words >> 16)} << 64 | of_sixteen(words);
}

uint32_t words_with_any_of(Bytes bytes) {
    const auto of_sixteen = [](uint64_t half) {
        constexpr uint64_t first_bytes = 0x1111'1111'1111'1111;
        uint64_t words = (half | half >> 1 | half >> 2 | half >> 3) & first_bytes;
        // Neighbouring bits move together: in twos, fours, eights and then all.
        words = (words | words >> 3) & 0x0303'0303'0303'0303;
        words = (words | words >> 6) & 0x000f'000f'000f'000f;
        words = (words | words >> 12) & 0x0000'00ff'0000'00ff;
        return static_cast<uint16_t>(words | words >> 24);
    };
    return uint32_t{of_sixteen(bytes >> 64)} << 16 | of_sixteen(bytes);
}

void Records::add_another(const Record& record, size_t limit) {
    if (!several_) {
        constexpr size_t first_room = 4;
        several_ = std::make_unique<std::vector<Record>>();
        several_->reserve(first_room);
        several_->push_back(only_);
    }
    if (several_->size() >= limit) {
        thin_out(limit / 2);
    }
    several_->push_back(record);
}

/// First go those whose bytes the same warp reached again, and then the older ones. The very oldest stays.
void Records::thin_out(size_t most) {
    std::vector<Record>& records = *several_;
    std::array<std::pair<const Record*, Bytes>, warp_size> later{};  // By warp.
    for (Record& record : std::views::reverse(records)) {
        auto& [last, bytes] = later[record.subject.warp % warp_size];
        if (last == nullptr || last->subject != record.subject || last->command != record.command) {
            last = &record;
            bytes = 0;
        }
        const Bytes own = record.bytes;
        record.bytes &= last->time == record.time ? whole_line : ~bytes;
        bytes |= own;
    }
    drop_empty();
    if (records.size() > most) {
        records.erase(records.begin() + 1, records.end() - static_cast<ptrdiff_t>(most - 1));
    }
}

uint32_t LineHistory::turns() const {
    return writes == nullptr || writes->all().empty()
               ? 0
               : std::ranges::max_element(writes->all(), {}, &Record::turn)->turn;
}

/// Updates and stores of the same bytes do not stand in for each other, so past a limit they take each other's places.
void LineHistory::add_write(const Record& write, Limits limits) const {
    size_t alike = 0;
    Record* replaced = nullptr;
    for (Record& record : writes->all()) {
        if (are_peers(record, write) ||
            ((record.bytes & write.bytes) != 0 && record.step == write.step && record.command == write.command)) {
            replaced = ++alike == 2 || record.bytes == write.bytes ? &record : replaced;
        }
    }
    if (alike >= limits.alike_writes) {
        *replaced = write;
    } else {
        writes->add(write, limits.writes);
    }
}

void LineHistory::add(Record record, Access access, Limits limits) const {
    if (access == Access::read) {
        return reads->add(record, limits.reads);
    }
    record.turn = record.is_update ? turns() + 1 : 0;
    add_write(record, limits);
}

}  // namespace assay::model::hazards
