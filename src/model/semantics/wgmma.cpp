// Four warps multiply 16 rows of A each by one B from shared memory. The model does it at once, so the fences and
// waits have nothing left to do.

#include <algorithm>
#include <array>
#include <utility>

#include "model/semantics/product.hpp"
#include "model/semantics/semantics.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

constexpr unsigned rows_per_warp = 16;
constexpr unsigned unit_bytes = 16;

/// Finds a matrix's elements in shared memory. A line is a row of A or a column of B; k runs along it.
class Descriptor {
public:
    Descriptor(uint64_t fields, bool is_transposed)
        : start_(bit_field(fields, 0, 14) * unit_bytes),
          leading_offset_(bit_field(fields, 16, 14) * unit_bytes),
          stride_offset_(bit_field(fields, 32, 14) * unit_bytes),
          base_offset_(bit_field(fields, 49, 3)),
          width_(std::array{16U, 128U, 64U, 32U}[bit_field(fields, 62, 2)]),
          is_transposed_(is_transposed) {}

    /// Memory holds blocks of 8 runs of `width_` bytes. A run goes along k, or across the lines if transposed.
    [[nodiscard]] uint32_t address(unsigned run, unsigned byte) const {
        const bool swaps_offsets = is_transposed_ && width_ == unit_bytes;
        const uint32_t plain = start_ + run % 8 * width_ + byte % width_ +
                               run / 8 * (swaps_offsets ? leading_offset_ : stride_offset_) +
                               byte / width_ * (swaps_offsets ? stride_offset_ : leading_offset_);
        // The swizzle permutes the units within each 128 bytes, by that block's number.
        return plain ^ (plain / 128 - base_offset_) % (width_ / unit_bytes) * unit_bytes;
    }

    [[nodiscard]] bool is_transposed() const { return is_transposed_; }

private:
    uint32_t start_;
    uint32_t leading_offset_;
    uint32_t stride_offset_;
    uint32_t base_offset_;
    uint32_t width_;
    bool is_transposed_;
};

/// Some lines of a matrix in shared memory, and where their elements go in a Matrix.
struct SharedLines {
    unsigned first_line;
    unsigned lines;
    unsigned depth;
    unsigned bits;
    unsigned line_step;
    unsigned depth_step;

    void read(Batch& batch, size_t lane, const Descriptor& descriptor, Matrix& matrix) const {
        matrix.resize(size_t{lines} * depth);
        const bool across = descriptor.is_transposed();
        const unsigned per_unit = unit_bytes * 8 / bits;
        for (unsigned run = 0; run < (across ? depth : lines); ++run) {
            for (unsigned first = 0; first < (across ? lines : depth); first += per_unit) {
                const uint32_t address =
                    descriptor.address(run + (across ? 0 : first_line), (first + (across ? first_line : 0)) * bits / 8);
                const auto unit = load<std::array<uint32_t, 4>>(
                    batch.reach(ptx::Space::shared, lane, address, unit_bytes, Batch::Access::read));
                for (unsigned index = 0; index < per_unit; ++index) {
                    const unsigned along = first + index;
                    matrix[across ? along * line_step + run * depth_step : run * line_step + along * depth_step] =
                        bit_field(unit[index * bits / 32], index * bits % 32, bits);
                }
            }
        }
    }
};

class WarpgroupProduct {
public:
    explicit WarpgroupProduct(Recipe& recipe)
        : product_(recipe.form(), rows_per_warp),
          shape_(recipe.form().shape()),
          c_(recipe, 0, false, product_.d_bits(), {rows_per_warp, shape_.n}, sum_layout(shape_.n)),
          d_(recipe, 0, true, product_.d_bits(), {rows_per_warp, shape_.n}, sum_layout(shape_.n)),
          b_descriptor_(recipe.read<uint64_t>(2)) {
        const unsigned bits = product_.element_bits();
        if (recipe.operand(1).size() > 1) {
            a_.emplace(recipe, 1, false, bits, Position{rows_per_warp, product_.stored_depth()},
                       a_layout(rows_per_warp, product_.stored_depth(), bits));
        } else {
            a_descriptor_ = recipe.read<uint64_t>(1);
        }
        size_t next = 3;
        if (recipe.form().is_sparse()) {
            metadata_.emplace(recipe, std::exchange(next, next + 2));
        }
        uses_d_ = recipe.read(next++);
        const auto option = [&](uint32_t off, uint32_t on) {
            const uint64_t value = next < recipe.operands() ? recipe.operand(next).front().bits : off;
            if (++next; value != off && value != on) {
                bad_input("operand {} of {} must be {} or {}", next, recipe.form().name, off, static_cast<int32_t>(on));
            }
            return value == on;
        };
        const bool negates_a = option(1, -1);
        negates_ = negates_a != option(1, -1);
        transposes_a_ = !a_ && option(0, 1);
        transposes_b_ = option(0, 1);
    }

    void operator()(Batch& batch) const {
        Tile tile;
        batch.for_each_warp([&](size_t first, uint32_t) { multiply(batch, first, tile); });
    }

    [[nodiscard]] const Fragment& result() const { return d_; }

private:
    void multiply(Batch& batch, size_t first, Tile& tile) const {
        const unsigned bits = product_.element_bits();
        const unsigned depth = product_.stored_depth();
        const unsigned warp = first % batch.lanes_per_group() / warp_size % warps_per_warpgroup;
        tile.b_is_new = warp == 0 || batch[b_descriptor_][first] != batch[b_descriptor_][first - warp_size];
        if (tile.b_is_new) {
            SharedLines{0, shape_.n, shape_.k, bits, 1, shape_.n}.read(
                batch, first, {batch[b_descriptor_][first], transposes_b_}, tile.b);
        }
        if (a_) {
            a_->gather(batch, first, tile.a);
        } else {
            SharedLines{warp * rows_per_warp, rows_per_warp, depth, bits, depth, 1}.read(
                batch, first, {batch[a_descriptor_][first], transposes_a_}, tile.a);
        }
        for (size_t index = 0; negates_ && index < tile.a.size(); ++index) {
            tile.a[index] ^= uint64_t{1} << (bits - 1);
        }
        if (metadata_) {
            metadata_->columns(batch, first, tile.columns);
        }
        c_.gather(batch, first, tile.sums);
        if (batch[uses_d_][first] == 0) {
            std::ranges::fill(tile.sums, 0);
        }
        product_.apply(tile);
        d_.scatter(batch, first, tile.sums);
    }

    Product product_;
    ptx::MatrixShape shape_;
    Fragment c_;
    Fragment d_;
    std::optional<Fragment> a_;
    Wide a_descriptor_;
    Wide b_descriptor_;
    std::optional<SparseMetadata> metadata_;
    Word uses_d_;
    bool negates_ = false;
    bool transposes_a_ = false;
    bool transposes_b_ = false;
};

}  // namespace

void define_wgmma(Recipe& recipe) {
    if (recipe.form().has("mma_async")) {
        recipe.meet(Step::Flow::meet_warpgroup);
        const WarpgroupProduct product(recipe);
        recipe.add(product);
        product.result().write_result(recipe);
    }
}

}  // namespace assay::model
