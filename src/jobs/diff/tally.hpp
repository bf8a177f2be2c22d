#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "assay/diff.hpp"
#include "jobs/diff/ranges.hpp"
#include "number/difference.hpp"

namespace assay {

/// The differences found in some rows. Tallies add up to the same whatever the split and the order.
struct Tally {
    std::array<uint64_t, difference_classes> classes{};
    std::array<uint64_t, DiffReport::ulp_bins> ulp_histogram{};
    std::optional<DiffExample> worst;
    std::vector<DiffExample> examples;

    static Tally of(const DiffReport& report) {
        return {report.classes, report.ulp_histogram, report.worst, report.examples};
    }
    void put_in(DiffReport& report) const;

    void add(const Tally& other, size_t most_examples);
};

/// Throws an Error for options past their limits.
void validate(const DiffOptions& options);

/// The bytes of each output, for some rows.
using ColumnBytes = std::vector<std::span<const std::byte>>;

/// Tallies the differences between two sides' results. One serves one thread, and must be given rising rows.
class Tallier {
public:
    Tallier(const std::vector<Column>& outputs, const DiffOptions& options, std::optional<RangeMap> ranges = {});

    void compare(const Rows& inputs, uint64_t first_row, const ColumnBytes& a, const ColumnBytes& b);

    [[nodiscard]] const Tally& tally() const { return tally_; }
    [[nodiscard]] const std::optional<RangeMap>& ranges() const { return ranges_; }

private:
    struct Given {
        const Rows& inputs;
        uint64_t first_row;
        const ColumnBytes& a;
        const ColumnBytes& b;
    };

    [[nodiscard]] bool may_simply_count(const Given& given, size_t first, size_t rows) const;
    bool flag_rows(const Given& given, size_t first, std::span<uint8_t> flags);
    void note_counted(const Given& given, size_t first, std::span<const uint8_t> flags, uint64_t count);
    [[nodiscard]] Difference difference_at(const Given& given, size_t row) const;
    void count(const Given& given, size_t row);
    void add_values(DiffExample& example, const Given& given) const;

    std::vector<DifferenceMeter> meters_;
    OrdinaryValues ordinary_;
    DifferenceClass one_ulp_class_;
    size_t most_examples_;
    Tally tally_;
    std::optional<RangeMap> ranges_;
};

}  // namespace assay
