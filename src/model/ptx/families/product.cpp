#include "model/ptx/families/product.hpp"

#include <string>
#include <vector>

#include "model/ptx/modifiers.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

ElementType element_named(const std::string& name) {
    const unsigned bits = ptx::type_bits(name);
    return {bits < 8 ? (name.starts_with('s') ? ValueType::s8 : ValueType::u8) : find_type(name).value(), bits};
}

}  // namespace

ProductMode product_mode_of(const ptx::Form& form, unsigned rows) {
    const std::vector<std::string>& types = form.types;
    ProductMode mode{.a = element_named(types.size() == 2 ? "f16" : types[1]),
                     .b = element_named(types.size() == 2 ? "f16" : types[2]),
                     .c = element_named(types.size() == 3 ? types[0] : types.back()),
                     .d = element_named(types[0]),
                     .rows = rows,
                     .columns = form.shape().n,
                     .stored_depth = form.shape().k / (form.is_sparse() ? 2 : 1),
                     .rounding = rounding_of(form),
                     .saturates = form.has("satfinite"),
                     .counts_differences = form.has("xor")};
    // The compiler makes two instructions of each of these.
    if (form.family() == ptx::Family::mma && (mode.a.type == ValueType::e4m3 || mode.a.type == ValueType::e5m2)) {
        mode.split = ProductMode::Split::widened_pairs;
    } else if (form.family() == ptx::Family::wmma && mode.a.type == ValueType::tf32) {
        mode.split = ProductMode::Split::halves;
    }
    return mode;
}

std::optional<nvidia::SparseMetadata> metadata_of(Recipe& recipe, const ProductMode& mode, size_t operand) {
    if (!recipe.form().is_sparse()) {
        return std::nullopt;
    }
    const uint64_t selector = recipe.operand(operand + 1).front().bits;
    if (const unsigned selectors = nvidia::SparseMetadata::selectors(mode.a.bits, mode.stored_depth);
        selector >= selectors) {
        bad_input("the sparsity selector of {} must be below {}", recipe.form().name, selectors);
    }
    return nvidia::SparseMetadata(recipe.read(operand), mode.a.bits, mode.stored_depth, selector);
}

nvidia::ProductRegisters product_registers(Recipe& recipe, const ProductMode& mode) {
    const bool are_wide = mode.a.bits == 64;
    return {recipe.read_all(1, are_wide), recipe.read_all(2, are_wide), recipe.read_all(3, are_wide),
            recipe.temporaries_for(0, are_wide)};
}

void define_warp_product(Recipe& recipe, const ProductMode& mode, const nvidia::Layouts& layouts) {
    const nvidia::ProductRegisters registers = product_registers(recipe, mode);
    nvidia::multiply_in_warp(recipe, mode, layouts, registers, metadata_of(recipe, mode, 4));
    recipe.write_all(0, registers.d);
}

}  // namespace assay::model
