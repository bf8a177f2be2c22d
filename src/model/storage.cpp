#include "model/storage.hpp"

#include <utility>

#include "model/special_registers.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::model {

using ptx::Space;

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
        case Space::shared: return Program::first_shared_address + take_room(program_.static_shared_bytes, variable);
        case Space::local: return take_room(program_.local_bytes, variable);
        case Space::constant:
        case Space::global:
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
                is_used[index] && variable.elements == 0 && variable.space == Space::shared) {
                take_room(program_.static_shared_bytes, variable);  // Only its alignment.
            }
        }
        for (size_t index = 0; index < body_.variables.size(); ++index) {
            const ptx::Variable& variable = body_.variables[index];
            if (dynamic != (variable.elements == 0)) {
                continue;
            }
            if (index - first_parameter < parameters) {
                addresses_[index] = take_room(program_.argument_bytes, variable);
            } else if (is_used[index]) {
                addresses_[index] = place(variable, index < first_parameter);
            }
        }
    }
}

Slot Storage::new_slot(bool is_wide) {
    return {std::exchange(program_.slots, program_.slots + (is_wide ? 2 : 1)), is_wide};
}

Slot Storage::new_register(bool is_wide) {
    return program_.registers.emplace_back(new_slot(is_wide));
}

Slot Storage::slot_of(const ptx::Value& value) {
    const bool is_wide = info(value.type).bits == 64;
    if (value.kind == ptx::Value::Kind::reg) {
        const unsigned bits = body_.registers[value.index].bits;
        if (!registers_[value.index]) {
            registers_[value.index] = new_register(bits == 64);
        }
        return *registers_[value.index];
    }
    if (value.kind == ptx::Value::Kind::special) {
        if (!special_registers_.contains(value.name)) {
            const Word lanes{new_slot(false).index};
            program_.set_special_registers.push_back(special_register_setter(value.name, lanes));
            special_registers_.emplace(value.name, lanes.slot());
        }
        return special_registers_.at(value.name);
    }
    return constant(value.kind == ptx::Value::Kind::variable ? addresses_[value.index] : value.bits, is_wide);
}

Slot Storage::constant(uint64_t bits, bool is_wide) {
    const auto [entry, is_new] = constants_.try_emplace({bits & low_bits(is_wide ? 64 : 32), is_wide});
    if (is_new) {
        entry->second = new_slot(is_wide);
        program_.constants.push_back({entry->second, entry->first.first});
    }
    return entry->second;
}

Word Storage::carry_flag() {
    if (!carry_flag_) {
        carry_flag_ = Word{new_register(false).index};
    }
    return *carry_flag_;
}

const Mailboxes& Storage::mailboxes() {
    if (!program_.mailboxes) {
        const auto word = [this] { return Word{new_slot(false).index}; };
        program_.mailboxes = Mailboxes{word(), Wide{new_slot(true).index}, word(), word(), word(), word()};
    }
    return *program_.mailboxes;
}

Slot Storage::temporary(bool is_wide) {
    std::vector<Slot>& pool = temporaries_[is_wide ? 1 : 0];
    size_t& in_use = temporaries_in_use_[is_wide ? 1 : 0];
    if (in_use == pool.size()) {
        pool.push_back(new_slot(is_wide));
    }
    return pool[in_use++];
}

}  // namespace assay::model
