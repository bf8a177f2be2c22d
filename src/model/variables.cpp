#include "model/variables.hpp"

#include <cstring>
#include <utility>

#include "model/program.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

using ptx::Space;

/// Hopper's limits, but for global variables, where it is the model's.
uint64_t capacity(Space space) {
    switch (space) {
        case Space::shared: return Program::most_shared_bytes;
        case Space::local: return uint64_t{512} << 10;
        case Space::constant: return uint64_t{64} << 10;
        case Space::param: return largest_argument_bytes;
        default: return uint64_t{256} << 20;
    }
}

uint64_t append_initialised(std::vector<std::byte>& memory, const ptx::Variable& variable) {
    uint64_t used = memory.size();
    const uint64_t offset = take_room(used, variable);
    memory.resize(used);
    std::byte* next = memory.data() + offset;
    for (const ptx::Argument& value : variable.initial_values) {
        const std::optional<ValueType> type = find_type(variable.type);
        if (value.kind != ptx::Argument::Kind::literal || !type) {
            throw Error(ErrorKind::unsupported, "the model takes only numbers as initial values", value.place.line);
        }
        const uint64_t bits = ptx::literal_bits(value.literal, *type);
        std::memcpy(std::exchange(next, next + variable.element_bytes), &bits, variable.element_bytes);
    }
    return offset;
}

}  // namespace

uint64_t take_room(uint64_t& used, const ptx::Variable& variable) {
    const uint64_t base = variable.space == Space::shared ? Program::first_shared_address : 0;
    const uint64_t offset = round_up(base + used, variable.alignment) - base;
    used = offset + variable.bytes();
    if (used > capacity(variable.space)) {
        throw Error(ErrorKind::bad_input,
                    fmt::format("{} takes its state space over the limit of {}; make it smaller",
                                in_quotes(variable.name), counted(capacity(variable.space), "byte")),
                    variable.place.line);
    }
    return offset;
}

ModuleVariables::~ModuleVariables() {
    memory_->remove(globals_.base);
    memory_->remove(constants_.base);
}

uint64_t ModuleVariables::place(const ptx::Variable& variable, bool is_outside_kernels) {
    Bank& bank = variable.space == Space::global ? globals_ : constants_;
    if (bank.base == 0) {
        bank.base = memory_->reserve(capacity(variable.space));
    }
    const auto known = is_outside_kernels ? by_name_.find(variable.name) : by_name_.end();
    const uint64_t address =
        known != by_name_.end() ? known->second.address : bank.base + append_initialised(bank.bytes, variable);
    if (is_outside_kernels) {
        by_name_[variable.name] = {address, variable.bytes()};
    }
    return variable.space == Space::global ? address : address - bank.base;
}

void ModuleVariables::finish(const std::vector<ptx::Variable>& outside_kernels) {
    for (const ptx::Variable& variable : outside_kernels) {
        try {
            if (variable.space == Space::global || variable.space == Space::constant) {
                place(variable, true);
            }
        } catch (const Error&) {
            continue;  // What the model cannot hold is an error only where it is used.
        }
    }
    for (Bank* bank : {&globals_, &constants_}) {
        if (bank->base != 0) {
            memory_->put({bank->base, bank->bytes});
        }
    }
}

std::optional<DeviceSpan> ModuleVariables::find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace assay::model
