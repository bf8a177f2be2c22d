#include <optional>
#include <vector>

#include "model/ptx/families/families.hpp"
#include "number/operations/comparisons.hpp"

namespace assay::model {
namespace {

/// One predicate for each element of the operands.
std::vector<WordTerm> compare_elements(Recipe& recipe, ValueType type) {
    const auto compare = [&, accepted = relations_of(recipe.form())](auto a, auto b) {
        return info(type).kind == ValueKind::floating
                   ? op::compare(float_format(type), float_mode_of(recipe.form()), accepted, a, b)
                   : op::compare(op::IntegerFormat::of(type), accepted, a, b);
    };
    if (info(type).bits == 64) {
        return {compare(recipe.read<uint64_t>(1), recipe.read<uint64_t>(2))};
    }
    const WordTerm a = recipe.read(1);
    const WordTerm b = recipe.read(2);
    if (info(type).elements == 1) {
        return {compare(a, b)};
    }
    return {compare(op::extract(a, 0, 16), op::extract(b, 0, 16)),
            compare(op::extract(a, 16, 16), op::extract(b, 16, 16))};
}

}  // namespace

void define_compare(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    std::vector<WordTerm> results = compare_elements(recipe, form.type(form.types.size() - 1));
    if (form.opcode == "setp" && results.size() < recipe.operand(0).size()) {
        results.push_back(op::is_zero(results[0]));
    }
    if (const std::optional<op::Logic> logic = logic_of(form)) {
        for (WordTerm& result : results) {
            result = op::combine(*logic, result, recipe.read(3));
        }
    }
    if (form.opcode == "setp") {
        recipe.write(0, results.front());
        recipe.write_paired_predicate(results.back());
        return;
    }
    const bool gives_float = info(form.type()).kind == ValueKind::floating;
    for (WordTerm& result : results) {
        result = op::bits_if(gives_float ? float_format(form.type()).one() : UINT32_MAX, result);
    }
    recipe.write(0, op::pack(results, 16));
}

}  // namespace assay::model
