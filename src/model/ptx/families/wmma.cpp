// The manual leaves the fragments opaque. On Hopper they are those of mma, tile after tile.

#include <vector>

#include "model/nvidia/matrix_moves.hpp"
#include "model/ptx/families/families.hpp"
#include "model/ptx/families/product.hpp"

namespace assay::model {
namespace {

/// m8n32 is done as the transposed product, with A and B in each other's places.
nvidia::Layouts layouts_of(ptx::MatrixShape shape, unsigned bits) {
    using namespace nvidia;
    if (shape.m == 8 && shape.n == 32) {
        return {transposed(b_layout(shape.k, bits)), transposed(a_layout(shape.n, shape.k, bits)),
                transposed(sum_layout(shape.m))};
    }
    return {a_layout(shape.m, shape.k, bits), b_layout(shape.k, bits), sum_layout(shape.n)};
}

void define_fragment_move(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const bool stores = form.has("store");
    const unsigned bits = ptx::type_bits(form.types[0]);
    const ptx::MatrixShape shape = form.shape();
    const nvidia::Layouts layouts = layouts_of(shape, bits);
    const nvidia::Position size{form.has("b") ? shape.k : shape.m, form.has("a") ? shape.k : shape.n};
    const std::vector<Slot> registers = stores ? recipe.read_all(1, bits == 64) : recipe.temporaries_for(0, bits == 64);
    const nvidia::Fragment fragment(registers, bits, size,
                                    form.has("a") ? layouts.a : (form.has("b") ? layouts.b : layouts.sums));
    const Word stride =
        recipe.operands() == 3 ? recipe.read(2) : recipe.constant(form.has("row") ? size.column : size.row);
    const nvidia::StoredMatrix stored{memory_space(form), recipe.read<uint64_t>(stores ? 0 : 1), stride, size, bits,
                                      form.has("row")};
    nvidia::move_fragment(recipe, stores ? Access::write : Access::read, stored, fragment);
    if (!stores) {
        recipe.write_all(0, registers);
    }
}

}  // namespace

void define_wmma(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    recipe.meet(Step::Flow::meet_warps);
    if (!form.has("mma")) {
        return define_fragment_move(recipe);
    }
    const ProductMode mode = product_mode_of(form, form.shape().m);
    define_warp_product(recipe, mode, layouts_of(form.shape(), mode.a.bits));
}

}  // namespace assay::model
