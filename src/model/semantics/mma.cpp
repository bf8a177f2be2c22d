#include <cmath>

#include "model/semantics/product.hpp"
#include "model/semantics/semantics.hpp"
#include "number/lane_float.hpp"

namespace assay::model {
namespace {

/// m8n8k4 on f16 makes four products a warp, each in lanes 4q to 4q + 3 and 16 further on. Hopper has no such
/// instruction, so the compiler uses f32 arithmetic. Here the four matrices of each operand are stacked.
class QuadPairs {
public:
    explicit QuadPairs(Recipe& recipe)
        : c_is_f16_(recipe.form().types[3] == "f16"),
          d_is_f16_(recipe.form().types[0] == "f16"),
          a_(recipe, 1, false, 16, {32, 4}, source_layout(recipe.form().name.find(".m8n8k4.row") != std::string::npos)),
          b_(recipe, 2, false, 16, {32, 4}, source_layout(recipe.form().name.find(".col.f") != std::string::npos)),
          c_(recipe, 3, false, c_is_f16_ ? 16 : 32, {32, 8}, result_layout(c_is_f16_)),
          d_(recipe, 0, true, d_is_f16_ ? 16 : 32, {32, 8}, result_layout(d_is_f16_)) {}

    void operator()(Batch& batch) const {
        Tile tile;
        batch.for_each_warp([&](size_t first, uint32_t) {
            a_.gather(batch, first, tile.a);
            b_.gather(batch, first, tile.b);
            c_.gather(batch, first, tile.sums);
            for (size_t index = 0; index < tile.sums.size(); ++index) {
                const size_t row = index / 8;
                tile.sums[index] = element(&tile.a[4 * row], &tile.b[4 * (row / 8 * 8 + index % 8)], tile.sums[index]);
            }
            d_.scatter(batch, first, tile.sums);
        });
    }

    [[nodiscard]] const Fragment& result() const { return d_; }

private:
    static unsigned first_row(unsigned lane) { return 8 * (lane / 4 % 4) + 4 * (lane / 16); }

    /// B is held transposed, so that both operands have k along their rows.
    static Layout source_layout(bool lane_holds_all_k) {
        return [lane_holds_all_k](unsigned lane, unsigned element) {
            return lane_holds_all_k ? Position{first_row(lane) + lane % 4, element}
                                    : Position{first_row(lane) + element, lane % 4};
        };
    }

    static Layout result_layout(bool is_f16) {
        return [is_f16](unsigned lane, unsigned element) {
            return is_f16 ? Position{first_row(lane) + lane % 4, element}
                          : Position{first_row(lane) + lane % 2 + (element & 2), (element & 5) + (lane & 2)};
        };
    }

    [[nodiscard]] uint32_t element(const uint64_t* a, const uint64_t* b, uint64_t c_bits) const {
        const auto value = [this](uint64_t bits) { return as_float(widen_(static_cast<uint32_t>(bits))); };
        const auto product = [&](size_t k) { return value(a[k]) * value(b[k]); };  // It is exact.
        const float c = c_is_f16_ ? value(c_bits) : as_float(static_cast<uint32_t>(c_bits));
        if (d_is_f16_) {
            return narrow_(as_bits(c + (product(0) + product(1)) + (product(2) + product(3))));
        }
        return host_masks<uint32_t>.canonical(as_bits(c + (0.0F + product(0) + product(1) + product(2) + product(3))));
    }

    bool c_is_f16_;
    bool d_is_f16_;
    Fragment a_;
    Fragment b_;
    Fragment c_;
    Fragment d_;
    Widening widen_{f16_format};
    Narrowing<uint32_t> narrow_{f16_format, Rounding::nearest_even};
};

}  // namespace

void define_mma(Recipe& recipe) {
    recipe.meet(Step::Flow::meet_warp);
    const auto [m, n, k] = recipe.form().shape();
    if (m == 8 && recipe.form().types[1] == "f16") {
        const QuadPairs products(recipe);
        recipe.add(products);
        return products.result().write_result(recipe);
    }
    const Product product(recipe.form(), m);
    const unsigned bits = product.element_bits();
    multiply_fragments(recipe, product, {a_layout(m, product.stored_depth(), bits), b_layout(k, bits), sum_layout(n)});
}

}  // namespace assay::model
