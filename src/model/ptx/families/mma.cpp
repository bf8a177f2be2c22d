#include <string>

#include "model/ptx/families/families.hpp"
#include "model/ptx/families/product.hpp"

namespace assay::model {

void define_mma(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const auto [m, n, k] = form.shape();
    const ProductMode mode = product_mode_of(form, m);
    recipe.meet(Step::Flow::meet_warps);
    if (m != 8 || mode.a.type != ValueType::f16) {
        return define_warp_product(recipe, mode,
                                   {nvidia::a_layout(m, mode.stored_depth, mode.a.bits),
                                    nvidia::b_layout(k, mode.a.bits), nvidia::sum_layout(n)});
    }
    const nvidia::QuadProduct product{.a_is_by_rows = form.name.find(".m8n8k4.row") != std::string::npos,
                                      .b_is_by_columns = form.name.find(".col.f") != std::string::npos,
                                      .c_is_f16 = mode.c.type == ValueType::f16,
                                      .d_is_f16 = mode.d.type == ValueType::f16};
    const nvidia::ProductRegisters registers = product_registers(recipe, mode);
    nvidia::multiply_in_quads(recipe, product, registers);
    recipe.write_all(0, registers.d);
}

}  // namespace assay::model
