#include <array>
#include <vector>

#include "model/nvidia/accesses.hpp"
#include "model/nvidia/wide_cells.hpp"
#include "model/ptx/families/families.hpp"
#include "number/operations/carries.hpp"

namespace assay::model {
namespace {

/// The four words of an operand, which has two halves or those four.
std::vector<WordTerm> read_words(Recipe& recipe, size_t index) {
    std::vector<WordTerm> words;
    for (const ptx::Value& value : recipe.operand(index)) {
        words.push_back(recipe.read<uint32_t>(value));
        if (info(value.type).bits == 64) {
            words.push_back(op::high_word(recipe.read<uint64_t>(value)));
        }
    }
    return words;
}

/// By way of temporaries, as the words may be the very registers that are written.
void write_words(Recipe& recipe, const std::vector<WordTerm>& words) {
    const ptx::Operand& target = recipe.operand(0);
    const std::array halves = {op::join(words[0], words[1]), op::join(words[2], words[3])};
    for (size_t part = 0; part < target.size(); ++part) {
        recipe.write(target[part], target.size() == halves.size()
                                       ? halves.at(part)
                                       : op::extract(halves.at(part / 2), part % 2 * 32, 32));
    }
}

}  // namespace

void define_wide(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const Space space = memory_space(form);
    if (form.opcode == "mov") {
        write_words(recipe, read_words(recipe, 1));
    } else if (form.opcode == "st") {
        nvidia::add_wide_access(recipe, space, recipe.read<uint64_t>(0), Access::write, {read_words(recipe, 1)});
    } else if (form.opcode == "atom") {
        const nvidia::WideChange change{read_words(recipe, recipe.operands() - 1),
                                        form.has("cas") ? read_words(recipe, 2) : std::vector<WordTerm>()};
        write_words(recipe, nvidia::add_wide_access(recipe, space, recipe.read<uint64_t>(1), Access::update, change));
    } else if (is_strong_access(form)) {
        write_words(recipe, nvidia::add_wide_access(recipe, space, recipe.read<uint64_t>(1), Access::read, {}));
    } else {
        const std::vector<Slot> halves = recipe.temporaries_for(0, true);
        nvidia::add_transfer(recipe, {space, Access::read, sizeof(uint64_t)},
                             split_addresses(recipe, recipe.read<uint64_t>(1)), halves);
        recipe.write_all(0, halves);
    }
}

}  // namespace assay::model
