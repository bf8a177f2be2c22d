// The manual leaves the fragments opaque. On Hopper they are those of mma, tile after tile.

#include "model/semantics/product.hpp"
#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

/// m8n32 is done as the transposed product, with A and B in each other's places.
Layouts layouts_of(ptx::MatrixShape shape, unsigned bits) {
    if (shape.m == 8 && shape.n == 32) {
        return {transposed(b_layout(shape.k, bits)), transposed(a_layout(shape.n, shape.k, bits)),
                transposed(sum_layout(shape.m))};
    }
    return {a_layout(shape.m, shape.k, bits), b_layout(shape.k, bits), sum_layout(shape.n)};
}

/// A matrix in memory. Every lane gives the same address and stride; the first lane's are taken.
struct StoredMatrix {
    ptx::Space space;
    Wide address;
    Word stride;
    Position size;
    unsigned bits;
    bool by_rows;

    /// Calls `visit(index in the matrix, first byte, first bit)` for each element.
    template <typename Visit>
    void for_each(Batch& batch, size_t lane, Batch::Access access, const Visit& visit) const {
        for (unsigned row = 0; row < size.row; ++row) {
            for (unsigned column = 0; column < size.column; ++column) {
                const uint64_t bit =
                    bits * (uint64_t{batch[stride][lane]} * (by_rows ? row : column) + (by_rows ? column : row));
                visit(row * size.column + column,
                      batch.reach(space, lane, batch[address][lane] + bit / 8, bytes(), access), bit % 8);
            }
        }
    }

    [[nodiscard]] size_t bytes() const { return divide_up(bits, 8); }
};

void load_or_store(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const bool stores = form.has("store");
    const unsigned bits = ptx::type_bits(form.types[0]);
    const ptx::MatrixShape shape = form.shape();
    const Layouts layouts = layouts_of(shape, bits);
    const Position size{form.has("b") ? shape.k : shape.m, form.has("a") ? shape.k : shape.n};
    const Fragment fragment(recipe, stores ? 1 : 0, !stores, bits, size,
                            form.has("a") ? layouts.a : (form.has("b") ? layouts.b : layouts.sums));
    const Word stride =
        recipe.operands() == 3 ? recipe.read(2) : recipe.constant(form.has("row") ? size.column : size.row);
    const StoredMatrix stored{ptx::space_of(form), recipe.read<uint64_t>(stores ? 0 : 1), stride, size, bits,
                              form.has("row")};

    recipe.add([=](Batch& batch) {
        Matrix matrix(size.row * size.column);
        batch.for_each_warp([&](size_t first, uint32_t) {
            if (stores) {
                fragment.gather(batch, first, matrix);
                stored.for_each(batch, first, Batch::Access::write, [&](size_t index, std::byte* memory, unsigned) {
                    std::memcpy(memory, &matrix[index], stored.bytes());
                });
                return;
            }
            stored.for_each(batch, first, Batch::Access::read,
                            [&](size_t index, const std::byte* memory, unsigned bit) {
                                matrix[index] = with_word_type(stored.bytes(), [&]<typename Stored>(Stored) {
                                    return bit_field<uint64_t>(load<Stored>(memory), bit, bits);
                                });
                            });
            fragment.scatter(batch, first, matrix);
        });
    });
    if (!stores) {
        fragment.write_result(recipe);
    }
}

}  // namespace

void define_wmma(Recipe& recipe) {
    recipe.meet(Step::Flow::meet_warp);
    if (!recipe.form().has("mma")) {
        return load_or_store(recipe);
    }
    const Product product(recipe.form(), recipe.form().shape().m);
    multiply_fragments(recipe, product, layouts_of(recipe.form().shape(), product.element_bits()));
}

}  // namespace assay::model
