#include "model/ptx/variables.hpp"

#include <bit>
#include <cstring>

#include "model/nvidia/hopper.hpp"
#include "model/ptx/modifiers.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

/// Hopper's limits, but for global variables, where it is the model's.
uint64_t capacity(ptx::Space space) {
    switch (space) {
        case ptx::Space::shared: return nvidia::most_shared_bytes;
        case ptx::Space::local: return uint64_t{512} << 10;
        case ptx::Space::constant: return uint64_t{64} << 10;
        case ptx::Space::param: return largest_argument_bytes;
        default: return uint64_t{256} << 20;
    }
}

}  // namespace

uint64_t take_room(uint64_t& used, const ptx::Variable& variable) {
    const uint64_t base = variable.space == ptx::Space::shared
                              ? nvidia::first_shared_address
                              : (variable.space == ptx::Space::param ? first_argument_offset : 0);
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
    for (const auto& [name, placed] : by_name_) {
        if (placed.is_apart) {
            memory_->remove(placed.span.address);
        }
    }
}

void ModuleVariables::declare(const std::vector<ptx::Variable>& variables) {
    for (const ptx::Variable& variable : variables) {
        if ((variable.space == ptx::Space::global || variable.space == ptx::Space::constant) &&
            variable.obstacle.empty()) {
            declared_[variable.name] = &variable;
        }
    }
}

uint64_t ModuleVariables::initial_bits(const ptx::Argument& value, const ptx::Variable& variable) {
    const uint64_t bits = whole_bits(value, variable);
    return value.mask == 0 ? bits : (bits & value.mask) >> std::countr_zero(value.mask);
}

uint64_t ModuleVariables::whole_bits(const ptx::Argument& value, const ptx::Variable& variable) {
    constexpr unsigned deepest = 256;
    const std::optional<ValueType> type = find_type(variable.type);
    if (type && value.kind == ptx::Argument::Kind::literal) {
        return ptx::initial_bits(value.literal, value.mask == 0 ? *type : ValueType::u64);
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
    return address + value.offset + (is_generic ? nvidia::memory_rules.window(memory_space(target->second->space)) : 0);
}

uint64_t ModuleVariables::address_in_space(const Placed& placed) const {
    return placed.bank == &globals_ ? placed.span.address : placed.offset;
}

/// The bank's bytes still move, so a region apart only holds its place until `finish`.
ModuleVariables::Placed ModuleVariables::choose_address(const ptx::Variable& variable, const Bank& bank,
                                                        uint64_t offset) {
    const auto wanted = wanted_.find(variable.name);
    const bool is_apart =
        wanted != wanted_.end() && wanted->second.bytes == variable.bytes() &&
        memory_->put_if_free(
            {wanted->second.address, {const_cast<std::byte*>(bank.bytes.data()) + offset, variable.bytes()}});
    return {&bank, offset, {is_apart ? wanted->second.address : bank.base + offset, variable.bytes()}, is_apart};
}

uint64_t ModuleVariables::place(const ptx::Variable& variable, bool is_outside_kernels) {
    Bank& bank = variable.space == ptx::Space::global ? globals_ : constants_;
    if (bank.base == 0) {
        bank.base = memory_->reserve(capacity(variable.space));
    }
    if (const auto known = by_name_.find(variable.name); is_outside_kernels && known != by_name_.end()) {
        return address_in_space(known->second);
    }
    uint64_t used = bank.bytes.size();
    const uint64_t offset = take_room(used, variable);
    bank.bytes.resize(used);
    const Placed placed = choose_address(variable, bank, offset);
    if (is_outside_kernels || placed.is_apart) {
        by_name_[variable.name] = placed;
    }
    try {
        for (size_t index = 0; index < variable.initial_values.size(); ++index) {
            const uint64_t bits = initial_bits(variable.initial_values[index], variable);
            std::memcpy(bank.bytes.data() + offset + index * variable.element_bytes, &bits, variable.element_bytes);
        }
    } catch (const Error&) {
        if (placed.is_apart) {
            memory_->remove(placed.span.address);
        }
        by_name_.erase(variable.name);
        depth_ = 0;
        throw;
    }
    return address_in_space(placed);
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
        for (const auto& [name, placed] : by_name_) {
            if (placed.bank == bank && placed.is_apart) {
                memory_->put({placed.span.address, std::span(bank->bytes).subspan(placed.offset, placed.span.bytes)});
            }
        }
    }
}

std::optional<DeviceSpan> ModuleVariables::find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second.span);
}

}  // namespace assay::model
