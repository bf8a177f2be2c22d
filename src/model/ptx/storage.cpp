#include "model/ptx/storage.hpp"

#include <utility>

#include "model/core/batch.hpp"
#include "model/nvidia/hopper.hpp"
#include "model/ptx/special_registers.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::model {

Storage::Storage(Program& program, ModuleVariables& variables, const ptx::Body& body, size_t first_parameter,
                 size_t parameters)
    : program_(program),
      variables_(variables),
      body_(body),
      registers_(body.registers.size()),
      addresses_(body.variables.size()) {
    place_variables(first_parameter, parameters);
}

uint64_t Storage::place(const ptx::Variable& variable, bool is_outside_kernels) {
    switch (variable.space) {
        case ptx::Space::shared: return nvidia::first_shared_address + take_room(sizes_.shared, variable);
        case ptx::Space::local: return take_room(sizes_.local, variable);
        case ptx::Space::constant:
        case ptx::Space::global:
            return is_outside_kernels ? variables_.place_declared(variable.name) : variables_.place(variable, false);
        default:
            throw Error(ErrorKind::unsupported, "the model does not pass parameters to functions", variable.place.line);
    }
}

void Storage::place_variables(size_t first_parameter, size_t parameters) {
    std::vector<bool> is_used(body_.variables.size());
    for (const ptx::Operation& operation : body_.operations) {
        for (const ptx::Operand& operand : operation.operands) {
            for (const ptx::Value& value : operand) {
                if (value.kind == ptx::Value::Kind::variable) {
                    is_used[value.index] = true;
                }
            }
        }
    }
    // Every array with no size is the dynamic shared memory, which follows the rest.
    for (const bool dynamic : {false, true}) {
        for (size_t index = 0; dynamic && index < body_.variables.size(); ++index) {
            if (const ptx::Variable& variable = body_.variables[index];
                is_used[index] && variable.elements == 0 && variable.space == ptx::Space::shared) {
                take_room(sizes_.shared, variable);  // Only its alignment.
            }
        }
        for (size_t index = 0; index < body_.variables.size(); ++index) {
            const ptx::Variable& variable = body_.variables[index];
            if (dynamic != (variable.elements == 0)) {
                continue;
            }
            if (index - first_parameter < parameters) {
                addresses_[index] = first_argument_offset + take_room(sizes_.arguments, variable);
            } else if (is_used[index]) {
                addresses_[index] = place(variable, index < first_parameter);
            }
        }
    }
}

Slot Storage::slot_of(const ptx::Value& value) {
    const bool is_wide = info(value.type).bits == 64;
    if (value.kind == ptx::Value::Kind::reg) {
        const unsigned bits = body_.registers[value.index].bits;
        if (!registers_[value.index]) {
            registers_[value.index] = slots_.add_register(bits == 64);
        }
        return *registers_[value.index];
    }
    if (value.kind == ptx::Value::Kind::special) {
        if (!special_registers_.contains(value.name)) {
            const Word lanes{slots_.add(false).index};
            program_.set_up.push_back(special_register_setter(value.name, lanes));
            special_registers_.emplace(value.name, lanes.slot());
        }
        if (value.name == reserved_scratch_register) {
            program_.memory.reserved_shared_bytes = program_.memory.first_shared_address;
        }
        return special_registers_.at(value.name);
    }
    if (value.kind == ptx::Value::Kind::variable && body_.variables[value.index].space == ptx::Space::shared) {
        return own_shared_address(addresses_[value.index], is_wide);
    }
    return slots_.constant(value.kind == ptx::Value::Kind::variable ? addresses_[value.index] : value.bits, is_wide);
}

/// It has the rank of the group in its cluster.
Slot Storage::own_shared_address(uint64_t offset, bool is_wide) {
    const auto [entry, is_new] = shared_addresses_.try_emplace({offset, is_wide});
    if (is_new) {
        entry->second = slots_.add(is_wide);
        program_.set_up.emplace_back([offset, slot = entry->second](Batch& batch) {
            if (batch.launch().cluster().count() == 1) {
                return batch.set_linear(slot, {offset});
            }
            batch.will_write(slot, false);
            for (size_t lane = 0; lane < batch.lanes(); ++lane) {
                const uint64_t address = batch.memory().own_shared_address(lane, offset);
                slot.is_wide ? void(batch[Wide{slot.index}][lane] = address)
                             : void(batch[Word{slot.index}][lane] = address);
            }
        });
    }
    return entry->second;
}

Word Storage::carry_flag() {
    if (!carry_flag_) {
        carry_flag_ = Word{slots_.add_register(false).index};
    }
    return *carry_flag_;
}

}  // namespace assay::model
