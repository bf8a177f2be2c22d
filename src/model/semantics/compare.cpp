#include "model/semantics/float_steps.hpp"
#include "model/semantics/relation.hpp"
#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

template <typename Bits>
Word compare(Recipe& recipe, ValueType type, Lanes<Bits> a, Lanes<Bits> b) {
    const uint32_t accepted = accepted_relations(recipe.form());
    if (info(type).kind != ValueKind::floating) {
        const Bits sign = info(type).kind == ValueKind::signed_integer ? Bits{1} << (info(type).bits - 1) : 0;
        return recipe.map([=](Bits x, Bits y) { return std::min(relation(x ^ sign, y ^ sign) & accepted, 1U); }, a, b);
    }
    const FloatFormat format = float_format(type);
    const auto holds = [accepted, masks = FloatMasks<Bits>(format)](Bits x, Bits y) {
        const bool has_nan = masks.is_nan(std::max(masks.magnitude(x), masks.magnitude(y)));
        return std::min((has_nan ? unordered : relation(masks.order(x), masks.order(y))) & accepted, 1U);
    };
    return recipe.map(holds, flush_if_ftz(recipe, format, a), flush_if_ftz(recipe, format, b));
}

/// One predicate for each element of the operands.
std::vector<Word> compare_elements(Recipe& recipe, ValueType type) {
    if (info(type).bits == 64) {
        return {compare(recipe, type, recipe.read<uint64_t>(1), recipe.read<uint64_t>(2))};
    }
    const Word a = recipe.read(1);
    const Word b = recipe.read(2);
    if (info(type).elements == 1) {
        return {compare(recipe, type, a, b)};
    }
    return {compare(recipe, type, recipe.extract(a, 0, 16), recipe.extract(b, 0, 16)),
            compare(recipe, type, recipe.extract(a, 16, 16), recipe.extract(b, 16, 16))};
}

Word with_boolean_operation(Recipe& recipe, Word holds) {
    const std::string_view operation = recipe.form().which({"and", "or", "xor"});
    if (operation.empty()) {
        return holds;
    }
    // Bit n of the table is the result when n of the two are true.
    const uint32_t table = operation == "and" ? 0b100 : (operation == "or" ? 0b110 : 0b010);
    return recipe.map([table](uint32_t x, uint32_t y) { return table >> (x + y) % 4 & 1; }, holds, recipe.read(3));
}

}  // namespace

void define_compare(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    std::vector<Word> results = compare_elements(recipe, form.type(form.types.size() - 1));
    if (form.opcode == "setp" && results.size() < recipe.operand(0).size()) {
        results.push_back(recipe.map([](uint32_t holds) { return holds ^ 1; }, results[0]));
    }
    for (Word& result : results) {
        result = with_boolean_operation(recipe, result);
    }
    if (form.opcode == "setp") {
        recipe.write(0, results.front());
        recipe.write_paired_predicate(results.back());
        return;
    }
    const bool gives_float = info(form.type()).kind == ValueKind::floating;
    const auto when_true = static_cast<uint32_t>(gives_float ? float_format(form.type()).one() : UINT32_MAX);
    for (Word& result : results) {
        result = recipe.map([when_true](uint32_t holds) { return (0 - holds) & when_true; }, result);
    }
    recipe.write(0, recipe.pack(results, 16));
}

}  // namespace assay::model
