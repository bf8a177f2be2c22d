#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "assay/diff.hpp"
#include "number/difference.hpp"
#include "probe/pairing.hpp"

namespace assay {

/// The differences found in some rows. Tallies add up to the same whatever the split and the order.
struct Tally {
    std::array<uint64_t, difference_classes> classes{};
    std::array<uint64_t, DiffReport::ulp_bins> ulp_histogram{};
    std::optional<DiffExample> worst;
    std::vector<DiffExample> examples;

    void add(const Tally& other, size_t most_examples);
};

/// Runs rows on both sides and tallies the differences. One serves one thread, and must be given rising rows.
class RowComparer {
public:
    RowComparer(const Probe& a, const Probe& b, const Pairing& pairing, const DiffOptions& options);

    void compare(const Rows& inputs, uint64_t first_row);

    [[nodiscard]] const Tally& tally() const { return tally_; }

private:
    struct Side {
        const Probe* probe;
        const SweepSide* operands;
        Rows inputs;
        Rows outputs;
        std::vector<std::span<const std::byte>> compared;  // The outputs that are paired, in order.

        void run(const Rows& shared_inputs);
        [[nodiscard]] std::vector<uint64_t> results(size_t row) const;
    };

    [[nodiscard]] bool is_settled() const;
    bool flag_rows(size_t first, std::span<uint8_t> flags);
    void count(const Rows& inputs, uint64_t first_row, size_t row);
    void add_values(DiffExample& example, const Rows& inputs, size_t row) const;

    Side a_;
    Side b_;
    std::vector<DifferenceMeter> meters_;
    OrdinaryValues ordinary_;
    DifferenceClass one_ulp_class_;
    size_t most_examples_;
    Tally tally_;
};

}  // namespace assay
