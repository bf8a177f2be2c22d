#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/rows.hpp"
#include "assay/sweep.hpp"
#include "number/patterns.hpp"

namespace assay {

/// The values that one input of a sweep takes.
struct Axis {
    enum class Kind {
        all,    ///< By rising bits.
        range,  ///< By rising value, from `first_rank` of its ValueOrder.
        list,   ///< `values`
    };

    ValueType type = ValueType::b32;
    Kind kind = Kind::all;
    uint64_t first_rank = 0;
    uint64_t last_digit = 0;  ///< One less than the number of values, which may be 2^64.
    uint64_t stride = 1;      ///< In a grid, the rows for which a value stays.
    std::vector<uint64_t> values;
};

/// A numbered sequence of rows that can be generated anywhere. Each language's sweep kernels have a twin of it.
class Sweep {
public:
    Sweep(std::vector<Column> columns, const SweepOptions& options);

    [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
    [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
    [[nodiscard]] uint64_t size() const { return size_; }
    [[nodiscard]] bool is_random() const { return mode_ == SweepOptions::Mode::random; }
    [[nodiscard]] bool is_exhaustive() const { return mode_ == SweepOptions::Mode::all; }

    /// Fills all of `rows`, from row `first` of the sweep.
    void fill(uint64_t first, Rows& rows) const;

    /// Text that is equal for sweeps of equal rows; receipts hash it.
    [[nodiscard]] std::string description() const;

    /// Random word `stream` of a row is mix(mix(low ^ key(0, 0)) + key(stream, high)), for the halves of its number.
    [[nodiscard]] uint32_t key(uint32_t stream, uint32_t high) const;

    enum Stream : uint32_t { choice_stream, low_stream, high_stream, streams_per_input };
    static constexpr uint32_t mood_stream = 1;
    static constexpr uint32_t stream(size_t input, Stream which) { return 2 + input * streams_per_input + which; }

    /// In half of the groups, which are those with an odd `group_word`, each input has a mood of its own.
    static constexpr uint32_t mood_multiplier(size_t input) {
        return golden_step * static_cast<uint32_t>(2 * input + 1);
    }

    /// Whether input `index` may be modelled on the one before it.
    [[nodiscard]] bool follows_previous(size_t index) const;

private:
    template <typename Word>
    void fill_grid(const Axis& axis, uint64_t first, std::span<Word> column) const;
    template <typename Word>
    void fill_random(size_t index, uint64_t first, Rows& rows) const;

    std::vector<Column> columns_;
    SweepOptions::Mode mode_;
    uint64_t seed_;
    std::vector<Axis> axes_;
    uint64_t size_ = 1;
};

}  // namespace assay
