#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "model/nvidia/hopper.hpp"
#include "model/nvidia/products.hpp"

namespace assay::model::nvidia {
namespace {

constexpr unsigned unit_bytes = 16;

/// Finds a matrix's elements in shared memory. A line is a row of A or a column of B; k runs along it.
class MatrixDescriptor {
public:
    MatrixDescriptor(uint64_t fields, bool is_transposed)
        : start_(bit_field(fields, 0, 14) * unit_bytes),
          leading_offset_(bit_field(fields, 16, 14) * unit_bytes),
          stride_offset_(bit_field(fields, 32, 14) * unit_bytes),
          base_offset_(bit_field(fields, 49, 3)),
          width_(std::array{16U, 128U, 64U, 32U}[bit_field(fields, 62, 2)]),
          is_transposed_(is_transposed) {}

    /// Memory holds blocks of 8 runs of `width_` bytes. A run goes along k, or across the lines if transposed.
    [[nodiscard]] uint32_t address(unsigned run, unsigned byte) const {
        const bool swaps_offsets = is_transposed_ && width_ == unit_bytes;
        const uint32_t plain = start_ + run % 8 * width_ + (byte & (width_ - 1)) +
                               run / 8 * (swaps_offsets ? leading_offset_ : stride_offset_) +
                               (byte >> std::countr_zero(width_)) * (swaps_offsets ? stride_offset_ : leading_offset_);
        // The swizzle permutes the units within each 128 bytes, by that block's number.
        return plain ^ ((plain / 128 - base_offset_) & (width_ / unit_bytes - 1)) * unit_bytes;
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

/// Some lines of a matrix in shared memory, and where their elements go in a Tile.
struct SharedLines {
    unsigned first_line;
    unsigned lines;
    unsigned depth;
    unsigned bits;
    unsigned line_step;
    unsigned depth_step;

    void unpack(const std::byte* unit, uint64_t* elements, size_t step) const {
        if (bits == 1) {
            for (unsigned index = 0; index < 8 * unit_bytes; ++index) {
                elements[index * step] = bit_field(load<uint8_t>(unit + index / 8), index % 8, 1);
            }
            return;
        }
        with_word_type(bits / 8, [&]<typename Element>(Element) {
#pragma GCC unroll 16
            for (size_t index = 0; index < unit_bytes / sizeof(Element); ++index) {
                elements[index * step] = load<Element>(unit + index * sizeof(Element));
            }
        });
    }

    void read(Batch& batch, size_t lane, const MatrixDescriptor& descriptor, MatrixBits& matrix) const {
        matrix.resize(size_t{lines} * depth);
        const uint64_t own_start = batch.memory().own_shared_address(lane, 0);
        const bool across = descriptor.is_transposed();
        const unsigned per_unit = unit_bytes * 8 / bits;
        const unsigned along_step = across ? line_step : depth_step;
        for (unsigned run = 0; run < (across ? depth : lines); ++run) {
            for (unsigned first = 0; first < (across ? lines : depth); first += per_unit) {
                const uint32_t address =
                    descriptor.address(run + (across ? 0 : first_line), (first + (across ? first_line : 0)) * bits / 8);
                const std::byte* const unit =
                    batch.memory().reach(Space::shared, lane, own_start + address, unit_bytes, Access::read);
                unpack(unit, &matrix[first * along_step + run * (across ? depth_step : line_step)], along_step);
            }
        }
    }
};

class WarpgroupProduct {
public:
    WarpgroupProduct(const ProductMode& mode, const ProductRegisters& registers, const WarpgroupOperands& operands)
        : product_(mode),
          operands_(operands),
          c_(registers.c, mode.d.bits, {rows_per_warp, mode.columns}, sum_layout(mode.columns)),
          d_(registers.d, mode.d.bits, {rows_per_warp, mode.columns}, sum_layout(mode.columns)) {
        if (!operands.a_descriptor) {
            a_.emplace(registers.a, mode.a.bits, Position{rows_per_warp, mode.stored_depth},
                       a_layout(rows_per_warp, mode.stored_depth, mode.a.bits));
        }
    }

    void operator()(Batch& batch) const {
        Tile tile;
        batch.for_each_warp([&](size_t first, uint32_t) { multiply(batch, first, tile); });
    }

private:
    void multiply(Batch& batch, size_t first, Tile& tile) const {
        const ProductMode& mode = product_.mode();
        const unsigned bits = mode.a.bits;
        const unsigned depth = mode.stored_depth;
        const unsigned warp = first % batch.lanes_per_group() / warp_size % warps_per_warpgroup;
        const uint64_t* const b_descriptors = batch[operands_.b_descriptor];
        tile.b_is_new = warp == 0 || b_descriptors[first] != b_descriptors[first - warp_size];
        if (tile.b_is_new) {
            const SharedLines columns{0, mode.columns, depth * (operands_.metadata ? 2 : 1), bits, 1, mode.columns};
            columns.read(batch, first, {b_descriptors[first], operands_.transposes_b}, tile.b);
        }
        if (a_) {
            a_->gather(batch, first, tile.a);
        } else {
            const SharedLines rows{warp * rows_per_warp, rows_per_warp, depth, bits, depth, 1};
            rows.read(batch, first, {batch[*operands_.a_descriptor][first], operands_.transposes_a}, tile.a);
        }
        for (size_t index = 0; operands_.negates && index < tile.a.size(); ++index) {
            tile.a[index] ^= uint64_t{1} << (bits - 1);
        }
        if (operands_.metadata) {
            operands_.metadata->columns(batch, first, tile.columns);
        }
        c_.gather(batch, first, tile.sums);
        if (batch[operands_.uses_c][first] == 0) {
            std::ranges::fill(tile.sums, 0);
        }
        product_.apply(tile);
        d_.scatter(batch, first, tile.sums);
    }

    MatrixProduct product_;
    WarpgroupOperands operands_;
    Fragment c_;
    Fragment d_;
    std::optional<Fragment> a_;
};

}  // namespace

void multiply_in_warpgroup(StepBuilder& builder, const ProductMode& mode, const ProductRegisters& registers,
                           const WarpgroupOperands& operands) {
    builder.add(WarpgroupProduct(mode, registers, operands));
}

}  // namespace assay::model::nvidia
