#include "model/variables.hpp"

#include <cstring>

#include "model/batch.hpp"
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

void ModuleVariables::declare(const std::vector<ptx::Variable>& variables) {
    for (const ptx::Variable& variable : variables) {
        if (variable.space == Space::global || variable.space == Space::constant) {
            declared_[variable.name] = &variable;
        }
    }
}

uint64_t ModuleVariables::initial_bits(const ptx::Argument& value, const ptx::Variable& variable) {
    constexpr unsigned deepest = 256;
    const std::optional<ValueType> type = find_type(variable.type);
    if (type && value.kind == ptx::Argument::Kind::literal) {
        return ptx::literal_bits(value.literal, *type);
    }
    const auto target = declared_.find(value.name);
    if (!type || target == declared_.end() || depth_ >= deepest) {
        throw Error(
            ErrorKind::unsupported,
            "as initial values the model takes numbers, and addresses of the module's own variables and functions",
            value.place.line);
    }
    ++depth_;
    const uint64_t address = place(*target->second, true);
    --depth_;
    const bool is_generic = value.kind == ptx::Argument::Kind::address;
    return address + value.offset + (is_generic ? Batch::window(target->second->space) : 0);
}

uint64_t ModuleVariables::place(const ptx::Variable& variable, bool is_outside_kernels) {
    Bank& bank = variable.space == Space::global ? globals_ : constants_;
    if (bank.base == 0) {
        bank.base = memory_->reserve(capacity(variable.space));
    }
    const uint64_t start_of_space = variable.space == Space::global ? bank.base : 0;
    if (const auto known = by_name_.find(variable.name); is_outside_kernels && known != by_name_.end()) {
        return start_of_space + known->second.address - bank.base;
    }
    uint64_t used = bank.bytes.size();
    const uint64_t offset = take_room(used, variable);
    bank.bytes.resize(used);
    if (is_outside_kernels) {
        by_name_[variable.name] = {bank.base + offset, variable.bytes()};
    }
    try {
        for (size_t index = 0; index < variable.initial_values.size(); ++index) {
            const uint64_t bits = initial_bits(variable.initial_values[index], variable);
            std::memcpy(bank.bytes.data() + offset + index * variable.element_bytes, &bits, variable.element_bytes);
        }
    } catch (const Error&) {
        by_name_.erase(variable.name);
        depth_ = 0;
        throw;
    }
    return start_of_space + offset;
}

void ModuleVariables::finish() {
    for (const auto& [name, variable] : declared_) {
        try {
            place(*variable, true);
        } catch (const Error&) {
            continue;  // What the model cannot hold is an error only where it is used.
        }
    }
    declared_.clear();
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
