#pragma once

// Groups differing inputs into ranges. The result depends on neither the order of the rows nor their split.

#include <bitset>
#include <map>

#include "assay/diff.hpp"
#include "number/order.hpp"
#include "number/sweep.hpp"

namespace assay {

/// Cuts the values of the first input that varies into equal cells, by rising value.
class InputCells {
public:
    static constexpr size_t count = 1024;

    /// `sweep` is null for rows that are given.
    InputCells(const std::vector<Column>& inputs, const Sweep* sweep);
    InputCells(const std::vector<Column>& inputs, size_t key, uint64_t lowest_rank, unsigned shift);

    [[nodiscard]] size_t key() const { return key_; }
    [[nodiscard]] uint64_t lowest_rank() const { return lowest_rank_; }
    [[nodiscard]] unsigned shift() const { return shift_; }

    /// Whether a sweep takes each value of the key in turn, with any other input fixed.
    [[nodiscard]] bool is_in_order() const { return is_in_order_; }

    [[nodiscard]] uint64_t rank(size_t input, uint64_t bits) const { return orders_[input].rank(bits); }
    [[nodiscard]] size_t cell_of(uint64_t key_bits) const { return (rank(key_, key_bits) - lowest_rank_) >> shift_; }
    [[nodiscard]] uint64_t first_bits(size_t cell) const {
        return orders_[key_].bits(lowest_rank_ + (uint64_t{cell} << shift_));
    }

    /// The cell that has all of some rows, if that is plain from their ends.
    [[nodiscard]] std::optional<size_t> common_cell(const Rows& inputs, size_t first, size_t rows) const;

private:
    std::vector<ValueOrder> orders_;
    size_t key_ = 0;
    uint64_t lowest_rank_ = 0;
    unsigned shift_ = 0;
    bool is_in_order_ = false;
};

/// Differences of one class.
struct DiffRange {
    uint64_t count = 0;
    std::vector<SweepOptions::Range> bounds;  ///< The lowest and highest value of each input.
    DiffExample lowest;                       ///< By the key.
    DiffExample highest;
    DiffExample worst;
};

class RangeMap {
public:
    using Key = std::pair<size_t, DifferenceClass>;

    explicit RangeMap(InputCells input_cells) : cells(std::move(input_cells)) {}

    /// Notes a row, which stands for `count` of its cell. Its witnesses have no values until `complete`.
    void note(const Rows& inputs, size_t row, const DiffExample& difference, uint64_t count = 1);
    void complete(const std::function<void(DiffExample&)>& add_values);

    void note_tried(const Rows& inputs);
    void add(const RangeMap& other);

    /// Groups of a class join unless a cell between them was tried and has none. They come by rising value.
    [[nodiscard]] std::vector<DiffRange> ranges() const;

    InputCells cells;
    std::map<Key, DiffRange> groups;
    std::bitset<InputCells::count> tried;

private:
    void join(DiffRange& into, const DiffRange& other) const;

    /// The groups that were noted since `complete`.
    std::map<Key, DiffRange*> open_;
};

}  // namespace assay
