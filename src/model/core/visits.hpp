#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/core/spaces.hpp"

namespace assay::model {

class Batch;

/// Finds a group that leaves while others of its cluster use its shared memory. The groups of a batch run in step, so
/// the access mostly comes first. It is a fault all the same if the group has waited for nothing since.
class Visits {
public:
    explicit Visits(const Batch& batch) : batch_(batch) {}

    void start();

    /// A thread of another group reaches the shared memory of group `owner`.
    void note_visit(size_t owner, size_t lane, uint64_t address, Access access);

    /// The group reads its own shared memory, and so may learn of what was written there.
    void note_own_read(size_t group);

    /// The group, or each one, may have learned of all visits so far.
    void note_synchronisation(size_t group);
    void note_synchronisation();

    void note_departure(size_t group);

private:
    struct Visit {
        size_t lane = 0;
        uint64_t address = 0;
    };

    struct Owner {
        std::optional<Visit> unheard_read;
        std::optional<Visit> unheard_write;
        bool has_left = false;
    };

    [[noreturn]] void refuse(size_t owner, Visit visit) const;

    const Batch& batch_;
    std::vector<Owner> owners_;  // Empty without clusters.
};

}  // namespace assay::model
