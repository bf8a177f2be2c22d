#include <vector>

#include "model/nvidia/accesses.hpp"
#include "model/nvidia/cluster.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/nvidia/wide_cells.hpp"
#include "model/ptx/families/families.hpp"
#include "number/operations/carries.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

/// A strong vector of 16 bytes is in one piece on the chip, although the manual does not promise it.
void define_whole_vector(Recipe& recipe, bool stores, Wide address) {
    const ptx::Operand& elements = recipe.operand(stores ? 1 : 0);
    const bool has_pairs = elements.size() == 2;
    nvidia::WideChange change;
    for (size_t word = 0; stores && word < 4; ++word) {
        const WideTerm element = recipe.read<uint64_t>(elements[has_pairs ? word / 2 : word]);
        change.replacement.push_back(has_pairs && word % 2 == 1 ? op::high_word(element)
                                                                : op::resize<uint32_t>(element));
    }
    const std::vector<WordTerm> words = nvidia::add_wide_access(recipe, memory_space(recipe.form()), address,
                                                                stores ? Access::write : Access::read, change);
    for (size_t index = 0; !stores && index < elements.size(); ++index) {
        recipe.write(elements[index],
                     has_pairs ? op::join(words[2 * index], words[2 * index + 1]) : op::resize<uint64_t>(words[index]));
    }
}

void define_transfer(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const bool stores = form.opcode == "st";
    const size_t bytes = info(form.type()).bytes();
    const bool is_wide = bytes == sizeof(uint64_t);
    const Wide address = recipe.read<uint64_t>(stores ? 0 : 1);
    if (is_strong_access(form) && bytes * recipe.operand(stores ? 1 : 0).size() == nvidia::wide_cell_bytes) {
        return define_whole_vector(recipe, stores, address);
    }
    const std::vector<Slot> data = stores ? recipe.read_all(1, is_wide) : recipe.temporaries_for(0, is_wide);
    nvidia::add_transfer(recipe,
                         {memory_space(form), stores ? Access::write : Access::read, bytes, is_strong_access(form)},
                         split_addresses(recipe, address), data);
    if (!stores) {
        recipe.write_all(0, data);
    }
}

void define_copy_to_shared(Recipe& recipe) {
    const uint64_t size = recipe.operand(2).front().bits;
    if (size != 16 && (recipe.form().has("cg") || (size != 4 && size != 8))) {
        bad_input("{} cannot copy {} bytes; .ca copies 4, 8 or 16, and .cg 16", recipe.form().name, size);
    }
    WordTerm source_size = recipe.operands() > 3 ? recipe.read(3) : recipe.constant(size);
    if (recipe.operands() > 3 && recipe.operand(3).front().type == ValueType::pred) {
        source_size = op::select(source_size, recipe.constant(0), recipe.constant(size));
    }
    nvidia::add_copy_to_shared(recipe, size, split_addresses(recipe, recipe.read<uint64_t>(0)),
                               split_addresses(recipe, recipe.read<uint64_t>(1)), source_size);
}

}  // namespace

void define_memory(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const Space space = memory_space(form);
    if (form.opcode == "ld" || form.opcode == "ldu" || form.opcode == "st") {
        define_transfer(recipe);
    } else if (form.opcode == "cvta") {
        const uint64_t offset =
            form.has("to") ? 0 - nvidia::memory_rules.window(space) : nvidia::memory_rules.window(space);
        recipe.write(0, each([offset](uint64_t address) { return address + offset; }, recipe.read<uint64_t>(1)));
    } else if (form.opcode == "isspacep") {
        recipe.write(0, nvidia::is_in_space(recipe, space, recipe.read<uint64_t>(1)));
    } else if (form.opcode == "cp" && recipe.operands() > 1) {
        define_copy_to_shared(recipe);
    } else if (form.opcode == "fence" || form.opcode == "membar") {
        if (recipe.operands() != 0) {
            recipe.read<uint64_t>(0);  // The checks for hazards look at a tensor map's address.
        }
        recipe.add([](Batch&) { Memory::fence(); });
    }
}

}  // namespace assay::model
