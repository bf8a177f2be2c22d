#pragma once

#include <map>
#include <optional>

#include "lang/ptx/syntax.hpp"
#include "model/core/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model {

/// Takes room for the variable after `used` bytes of its state space, and returns its offset.
uint64_t take_room(uint64_t& used, const ptx::Variable& variable);

/// The .global and .const variables of a module, which all its kernels share.
class ModuleVariables {
public:
    /// A variable that `places` has, with the same size, gets that address if it is free.
    ModuleVariables(std::shared_ptr<AddressSpace> memory, VariablePlaces places)
        : memory_(std::move(memory)), wanted_(std::move(places)) {}
    ModuleVariables(const ModuleVariables&) = delete;
    ModuleVariables& operator=(const ModuleVariables&) = delete;
    ~ModuleVariables();

    /// Call it first, with the variables outside the kernels. They must stay until `finish`.
    void declare(const std::vector<ptx::Variable>& variables);

    /// Its address in its state space. One that is declared outside the kernels is placed only once.
    uint64_t place(const ptx::Variable& variable, bool is_outside_kernels);

    uint64_t place_declared(const std::string& name) { return place(*declared_.at(name), true); }

    /// Places those that no kernel used, and puts all in the address space.
    void finish();

    /// As the host's copies reach it.
    [[nodiscard]] std::optional<DeviceSpan> find(const std::string& name) const;

    [[nodiscard]] std::span<const std::byte> constants() const { return constants_.bytes; }
    [[nodiscard]] uint64_t global_base() const { return globals_.base; }
    [[nodiscard]] const std::vector<std::byte>& globals() const { return globals_.bytes; }

private:
    struct Bank {
        uint64_t base = 0;  ///< 0 while it has no variable.
        std::vector<std::byte> bytes;
    };

    /// A variable outside the kernels.
    struct Placed {
        const Bank* bank = nullptr;
        uint64_t offset = 0;
        DeviceSpan span;        ///< As the host reaches it.
        bool is_apart = false;  ///< Its address is not in its bank's.
    };

    [[nodiscard]] uint64_t address_in_space(const Placed& placed) const;
    Placed choose_address(const ptx::Variable& variable, const Bank& bank, uint64_t offset);
    uint64_t whole_bits(const ptx::Argument& value, const ptx::Variable& variable);
    uint64_t initial_bits(const ptx::Argument& value, const ptx::Variable& variable);

    std::shared_ptr<AddressSpace> memory_;
    VariablePlaces wanted_;
    std::map<std::string, const ptx::Variable*> declared_;
    unsigned depth_ = 0;  // Of variables that are being placed because another's value points to them.
    Bank globals_;
    Bank constants_;
    std::map<std::string, Placed> by_name_;
};

}  // namespace assay::model
