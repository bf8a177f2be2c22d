#include "model/sass/register_file.hpp"

#include <span>

#include "model/core/batch.hpp"
#include "model/sass/banks.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {

Word RegisterFile::named(sass::Operand::Kind kind, unsigned number) {
    const auto [entry, is_new] = named_.try_emplace({kind, number});
    if (is_new) {
        entry->second = {slots.add_register(false).index};
    }
    return entry->second;
}

Word RegisterFile::special(nvidia::SpecialRegister which, size_t axis) {
    const auto [entry, is_new] = specials_.try_emplace({which, axis});
    if (is_new) {
        entry->second = {slots.add(false).index};
        program_.set_up.push_back(nvidia::special_register_setter(which, axis, entry->second));
    }
    return entry->second;
}

Word RegisterFile::constant(unsigned bank, uint64_t offset) {
    const auto fixed = code.fixed_banks.find(bank);
    size_t size = fixed == code.fixed_banks.end() ? 0 : fixed->second.size();
    size = bank == launch_bank ? round_up(first_argument_offset + code.argument_bytes, sizeof(uint64_t)) : size;
    size = bank == variables_bank ? code.variable_bytes : size;
    if (offset >= size || size - offset < sizeof(uint32_t)) {
        fail(Status::illegal_address, "it reads past the {} bytes of constant bank {}", size, bank);
    }
    if (bank == launch_bank && !is_known_launch_constant(offset)) {
        unsupported("the model does not know what the driver puts at {:#x} of constant bank 0", offset);
    }
    if (bank == launch_bank && offset == reserved_scratch_offset) {
        program_.memory.reserved_shared_bytes = program_.memory.first_shared_address;
    }
    if (fixed != code.fixed_banks.end()) {
        return {slots.constant(load<uint32_t>(&fixed->second[offset]), false).index};
    }
    const auto [entry, is_new] = constants_.try_emplace({bank, offset});
    if (is_new) {
        entry->second = {slots.add(false).index};
        program_.set_up.emplace_back([bank, offset, slot = entry->second.slot()](Batch& batch) {
            const std::span<const std::byte> bytes =
                bank == launch_bank ? batch.launch().arguments : batch.launch().constants;
            batch.set_linear(slot, {load<uint32_t>(&bytes[offset])});
        });
    }
    return entry->second;
}

}  // namespace assay::model::sm90
