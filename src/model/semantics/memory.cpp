// Every access takes effect at once and in program order, which all fences and asynchronous copies allow.

#include <atomic>

#include "model/atomic_cell.hpp"
#include "model/semantics/semantics.hpp"
#include "support/fail.hpp"

namespace assay::model {
namespace {

using ptx::Space;

template <typename Stored, bool is_strong>
void load_or_store(Recipe& recipe) {
    using Held = std::conditional_t<sizeof(Stored) == sizeof(uint64_t), uint64_t, uint32_t>;
    const bool stores = recipe.form().opcode == "st";
    const Wide address = recipe.read<uint64_t>(stores ? 0 : 1);
    std::vector<Lanes<Held>> data;
    for (const ptx::Value& value : recipe.operand(stores ? 1 : 0)) {
        data.push_back(stores ? recipe.read<Held>(value) : recipe.temporary<Held>());
    }
    recipe.add([=, space = ptx::space_of(recipe.form())](Batch& batch) {
        bool is_first_look = is_strong && !stores;
        batch.for_each_lane([&](size_t lane) {
            if (std::exchange(is_first_look, false)) {
                batch.pacer().note_look_at(batch[address][lane]);
            }
            std::byte* memory = batch.reach(space, lane, batch[address][lane], data.size() * sizeof(Stored),
                                            stores ? Batch::Access::write : Batch::Access::read);
            for (const Lanes<Held> element : data) {
                Held& held = batch[element][lane];
                if (stores && is_strong) {
                    store_releasing(memory, static_cast<Stored>(held));
                } else if (stores) {
                    store(memory, static_cast<Stored>(held));
                } else {
                    held = is_strong ? load_acquiring<Stored>(memory) : load<Stored>(memory);
                }
                memory += sizeof(Stored);
            }
        });
    });
    for (size_t index = 0; !stores && index < data.size(); ++index) {
        recipe.write(recipe.operand(0)[index], data[index]);
    }
}

/// The bytes past the source's size are zero.
void copy_to_shared(Recipe& recipe) {
    const uint64_t size = recipe.operand(2).front().bits;
    if (size != 16 && (recipe.form().has("cg") || (size != 4 && size != 8))) {
        bad_input("{} cannot copy {} bytes; .ca copies 4, 8 or 16, and .cg 16", recipe.form().name, size);
    }
    const Wide to = recipe.read<uint64_t>(0);
    const Wide from = recipe.read<uint64_t>(1);
    Word source_size = recipe.operands() > 3 ? recipe.read(3) : recipe.constant(size);
    if (recipe.operands() > 3 && recipe.operand(3).front().type == ValueType::pred) {
        source_size = recipe.select(source_size, recipe.constant(0), recipe.constant(size));
    }
    recipe.add([=](Batch& batch) {
        batch.for_each_lane([&](size_t lane) {
            const uint64_t address = batch[from][lane];
            const uint32_t present = batch[source_size][lane];
            if (present > size || (present != 0 && address % size != 0)) {
                fault(
                    "{} copies {} of {} bytes from address {:#x}; the source must be no longer than the copy, and "
                    "aligned to it",
                    batch.describe(lane), present, size, address);
            }
            std::byte* target = batch.reach(Space::shared, lane, batch[to][lane], size, Batch::Access::write);
            for (uint32_t byte = 0; byte < size; ++byte) {
                target[byte] = byte < present
                                   ? *batch.reach(Space::global, lane, address + byte, 1, Batch::Access::read)
                                   : std::byte{};
            }
        });
    });
}

}  // namespace

bool is_strong_access(const ptx::Form& form) {
    const Space space = ptx::space_of(form);
    return (space == Space::global || space == Space::generic) && !form.has("nc") &&
           !form.which({"volatile", "relaxed", "acquire", "release", "cg", "cv", "wt"}).empty();
}

void define_memory(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const Space space = ptx::space_of(form);
    if (form.opcode == "ld" || form.opcode == "ldu" || form.opcode == "st") {
        with_word_type(info(form.type()).bytes(), [&]<typename Stored>(Stored) {
            is_strong_access(form) ? load_or_store<Stored, true>(recipe) : load_or_store<Stored, false>(recipe);
        });
    } else if (form.opcode == "cvta") {
        const uint64_t offset = form.has("to") ? 0 - Batch::window(space) : Batch::window(space);
        recipe.write(0, recipe.map([offset](uint64_t address) { return address + offset; }, recipe.read<uint64_t>(1)));
    } else if (form.opcode == "isspacep") {
        recipe.write(0, recipe.map([space](uint64_t address) { return Batch::space_at(address) == space; },
                                   recipe.read<uint64_t>(1)));
    } else if (form.opcode == "cp" && recipe.operands() > 1) {
        copy_to_shared(recipe);
    } else if (form.opcode == "fence" || form.opcode == "membar") {
        recipe.add([](Batch&) { std::atomic_thread_fence(std::memory_order_seq_cst); });
    }
}

}  // namespace assay::model
