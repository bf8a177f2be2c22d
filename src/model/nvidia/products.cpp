#include "model/nvidia/products.hpp"

namespace assay::model::nvidia {
namespace {

// The four matrices of each operand are stacked, and B is held transposed, so that both factors have k along their
// rows.

unsigned first_row_of_quad(unsigned lane) {
    return 8 * (lane / 4 % 4) + 4 * (lane / 16);
}

Fragment quad_factor(const std::vector<Slot>& registers, bool lane_holds_all_k) {
    const auto layout = [lane_holds_all_k](unsigned lane, unsigned element) {
        return lane_holds_all_k ? Position{first_row_of_quad(lane) + lane % 4, element}
                                : Position{first_row_of_quad(lane) + element, lane % 4};
    };
    return {registers, 16, {32, 4}, layout};
}

Fragment quad_sums(const std::vector<Slot>& registers, bool is_f16) {
    const auto layout = [is_f16](unsigned lane, unsigned element) {
        return is_f16 ? Position{first_row_of_quad(lane) + lane % 4, element}
                      : Position{first_row_of_quad(lane) + lane % 2 + (element & 2), (element & 5) + (lane & 2)};
    };
    return {registers, is_f16 ? 16U : 32U, {32, 8}, layout};
}

}  // namespace

void multiply_in_warp(StepBuilder& builder, const ProductMode& mode, const Layouts& layouts,
                      const ProductRegisters& registers, const std::optional<SparseMetadata>& metadata) {
    const Fragment a(registers.a, mode.a.bits, {mode.rows, mode.stored_depth}, layouts.a);
    const Fragment b(registers.b, mode.a.bits, {mode.stored_depth * (metadata ? 2 : 1), mode.columns}, layouts.b);
    const Fragment c(registers.c, mode.c.bits, {mode.rows, mode.columns}, layouts.sums);
    const Fragment d(registers.d, mode.d.bits, {mode.rows, mode.columns}, layouts.sums);
    builder.add([=, product = MatrixProduct(mode)](Batch& batch) {
        Tile tile;
        std::optional<size_t> last;  // Neighbouring warps mostly share a factor.
        batch.for_each_warp([&](size_t first, uint32_t) {
            tile.a_is_new = !last || !a.is_alike_in(batch, first, *last);
            tile.b_is_new = !last || !b.is_alike_in(batch, first, *last);
            last = first;
            if (tile.a_is_new) {
                a.gather(batch, first, tile.a);
            }
            if (tile.b_is_new) {
                b.gather(batch, first, tile.b);
            }
            c.gather(batch, first, tile.sums);
            if (metadata) {
                metadata->columns(batch, first, tile.columns);
            }
            product.apply(tile);
            d.scatter(batch, first, tile.sums);
        });
    });
}

void multiply_in_quads(StepBuilder& builder, QuadProduct product, const ProductRegisters& registers) {
    const Fragment a = quad_factor(registers.a, product.a_is_by_rows);
    const Fragment b = quad_factor(registers.b, product.b_is_by_columns);
    const Fragment c = quad_sums(registers.c, product.c_is_f16);
    const Fragment d = quad_sums(registers.d, product.d_is_f16);
    builder.add([=](Batch& batch) {
        Tile tile;
        batch.for_each_warp([&](size_t first, uint32_t) {
            a.gather(batch, first, tile.a);
            b.gather(batch, first, tile.b);
            c.gather(batch, first, tile.sums);
            for (size_t index = 0; index < tile.sums.size(); ++index) {
                const size_t row = index / 8;
                const size_t column = row / 8 * 8 + index % 8;
                tile.sums[index] = unfused_dot_product(product.c_is_f16, product.d_is_f16, &tile.a[4 * row],
                                                       &tile.b[4 * column], tile.sums[index]);
            }
            d.scatter(batch, first, tile.sums);
        });
    });
}

}  // namespace assay::model::nvidia
