#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lang/elf_file.hpp"
#include "lang/sass/relocations.hpp"
#include "model/core/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model::sm90 {

/// A cubin's variables and constant banks, in the model's memory, with its relocations applied.
class CubinData {
public:
    /// A variable that `places` has, with the same size, gets that address if it is free.
    CubinData(const ElfFile& elf, std::shared_ptr<AddressSpace> memory, const VariablePlaces& places);

    /// As the host's copies reach it.
    [[nodiscard]] std::optional<DeviceSpan> find(const std::string& name) const;

    [[nodiscard]] uint64_t global_base() const { return global_base_; }
    [[nodiscard]] const std::vector<std::byte>& globals() const { return globals_; }
    [[nodiscard]] std::span<const std::byte> constant_variables() const { return constant_variables_; }

    /// The banks that never change: the module's, and those of the kernel whose code is in that section.
    [[nodiscard]] std::map<unsigned, std::span<const std::byte>> fixed_banks(size_t code_section) const;

    /// What a relocation puts for the symbol.
    [[nodiscard]] uint64_t value_of(const ElfFile& elf, size_t symbol_number, bool is_generic) const;

    [[nodiscard]] std::span<const sass::Relocation> relocations_of(size_t section) const;

    /// The symbols of the functions whose addresses are among the data.
    [[nodiscard]] const std::vector<size_t>& functions_pointed_to() const { return functions_pointed_to_; }

private:
    /// Takes the regions out of the address space in the end.
    struct Mappings {
        std::shared_ptr<AddressSpace> memory;
        std::vector<uint64_t> bases;

        ~Mappings();
    };

    struct FixedBank {
        unsigned number = 0;
        size_t code_section = 0;  ///< 0 for one that all kernels share.
        std::vector<std::byte> bytes;
    };

    struct PlacedSection {
        std::span<std::byte> bytes;
        uint64_t address = 0;  ///< 0 for a fixed bank.
        bool is_constant = false;
    };

    void place_sections(const ElfFile& elf);
    void place_symbols(const ElfFile& elf, const VariablePlaces& places);
    void relocate(const ElfFile& elf, size_t section);

    std::map<size_t, std::vector<sass::Relocation>> relocations_;
    std::vector<size_t> functions_pointed_to_;
    std::vector<std::byte> globals_;
    std::vector<std::byte> constant_variables_;
    std::deque<FixedBank> fixed_banks_;
    uint64_t global_base_ = 0;
    std::map<size_t, PlacedSection> sections_;
    std::map<size_t, uint64_t> symbol_addresses_;
    std::map<std::string, DeviceSpan, std::less<>> by_name_;
    Mappings mappings_;
};

}  // namespace assay::model::sm90
