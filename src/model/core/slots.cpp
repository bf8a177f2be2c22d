#include "model/core/slots.hpp"

#include <algorithm>

#include "support/bits.hpp"

namespace assay::model {

Slot Slots::constant(uint64_t bits, bool is_wide) {
    const auto [entry, is_new] = constants_.try_emplace({bits & low_bits(is_wide ? 64 : 32), is_wide});
    if (is_new) {
        entry->second = add(is_wide);
        program_.constants.push_back({entry->second, entry->first.first});
    }
    return entry->second;
}

const Mailboxes& Slots::mailboxes() {
    if (!program_.mailboxes) {
        const auto word = [this] { return Word{add(false).index}; };
        program_.mailboxes = Mailboxes{word(), Wide{add(true).index}, word(), word(), word(), word()};
    }
    return *program_.mailboxes;
}

const Slots::ClusterCounts& Slots::cluster_counts() {
    if (!cluster_counts_) {
        cluster_counts_ = {{add_register(false).index}, {add_register(false).index}};
        program_.cluster_arrivals = cluster_counts_->arrivals;
    }
    return *cluster_counts_;
}

Slot Slots::temporary(bool is_wide) {
    std::vector<Slot>& pool = temporaries_[is_wide ? 1 : 0];
    size_t& in_use = temporaries_in_use_[is_wide ? 1 : 0];
    if (in_use == pool.size()) {
        pool.push_back(add(is_wide));
    }
    return pool[in_use++];
}

bool Slots::is_temporary(Slot slot) const {
    return std::ranges::binary_search(temporaries_[slot.is_wide ? 1 : 0], slot.index, {}, &Slot::index);
}

}  // namespace assay::model
