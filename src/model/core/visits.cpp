#include "model/core/visits.hpp"

#include "model/core/batch.hpp"
#include "support/fail.hpp"

namespace assay::model {

void Visits::start() {
    owners_.assign(batch_.launch().cluster().count() == 1 ? 0 : batch_.groups(), {});
}

void Visits::note_visit(size_t owner, size_t lane, uint64_t address, Access access) {
    if (owners_[owner].has_left) {
        refuse(owner, {lane, address});
    }
    (access == Access::read ? owners_[owner].unheard_read : owners_[owner].unheard_write) = Visit{lane, address};
}

void Visits::note_own_read(size_t group) {
    if (!owners_.empty() && owners_[group].unheard_write) {
        note_synchronisation(group);
    }
}

void Visits::note_synchronisation(size_t group) {
    if (!owners_.empty()) {
        owners_[group].unheard_read = owners_[group].unheard_write = std::nullopt;
    }
}

void Visits::note_synchronisation() {
    for (size_t group = 0; group < owners_.size(); ++group) {
        note_synchronisation(group);
    }
}

void Visits::note_departure(size_t group) {
    Owner& owner = owners_[group];
    owner.has_left = true;
    if (const std::optional<Visit>& visit = owner.unheard_read ? owner.unheard_read : owner.unheard_write) {
        refuse(group, *visit);
    }
}

void Visits::refuse(size_t owner, Visit visit) const {
    fail(
        Status::launch_failure,
        "group {} leaves while its shared memory is in use, by {} at address {:#x}; let the cluster synchronise before "
        "any of its groups ends",
        batch_.first_group() + owner, batch_.describe(visit.lane), visit.address);
}

}  // namespace assay::model
