#pragma once

#include <optional>
#include <vector>

#include "jobs/common/fused_sweep.hpp"

namespace assay {

/// Runs parts of a sweep and takes digests of the results: on a GPU where one kernel can do it all, else here.
class Digester {
public:
    Digester(const Probe& probe, const Sweep& sweep, SweepPath path = SweepPath::automatic);

    /// A digest for each `cell_rows` rows from row `first`, which is a multiple of that, up to row `end`.
    std::vector<uint64_t> cells(uint64_t first, uint64_t end, uint64_t cell_rows);

    /// The outputs of as many rows from `first` up to `end` as one launch takes.
    [[nodiscard]] Rows one_launch(uint64_t first, uint64_t end) const;

    /// One digest of the whole sweep. `kept` takes the outputs of the first rows, as many as it has.
    uint64_t whole(Rows& kept) const;

private:
    void add_general(std::vector<uint64_t>& digests, uint64_t origin, uint64_t first, uint64_t end, uint64_t cell_rows,
                     Rows* kept = nullptr) const;

    const Probe& probe_;
    const Sweep& sweep_;
    uint64_t rows_per_launch_;
    std::optional<FusedSweep> fused_;
};

}  // namespace assay
