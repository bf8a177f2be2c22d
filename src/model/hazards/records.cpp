#include "model/hazards/records.hpp"

#include <algorithm>
#include <ranges>

namespace assay::model::hazards {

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

}  // namespace assay::model::hazards
