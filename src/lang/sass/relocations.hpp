#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lang/elf_file.hpp"

namespace assay::sass {

struct Relocation {
    enum class Type : uint32_t {
        address = 2,  ///< 64 bits, in the symbol's own space.
        generic_address = 4,
        kernel_address = 0x23,
        low_immediate = 0x38,  ///< A half of an address, as an instruction's immediate.
        high_immediate = 0x39,
        call_target = 0x4b,
        lowest_byte = 0x54,  ///< One byte of an address. The types for the next seven follow.
    };

    Type type{};
    uint64_t offset = 0;
    size_t symbol = 0;
    std::optional<uint64_t> addend;  ///< Without one, it is what the place holds.
};

/// By the section that they change. Throws an Error if one names no symbol.
std::map<size_t, std::vector<Relocation>> read_relocations(const ElfFile& elf);

}  // namespace assay::sass
