#pragma once

#include <map>
#include <span>
#include <vector>

#include "lang/sass/word.hpp"
#include "model/core/program.hpp"

namespace assay::model::sm90 {

/// Where a kernel's code seems to be, for instructions that take the address of another.
inline constexpr uint64_t code_address = uint64_t{0x1e} << 40;

/// Functions that a cubin leaves to the driver. Their addresses lie just below the code.
enum class External : uint8_t { assertion_failure, print, unknown };

constexpr uint64_t address_of(External function) {
    return code_address - (static_cast<uint64_t>(function) + 1) * sass::Word::bytes;
}

/// One kernel with the functions that it calls.
struct KernelCode {
    std::vector<sass::Word> words;
    unsigned registers = 0;
    uint32_t local_bytes = 0;  ///< Of a thread. They end at `top_of_stack`.
    size_t argument_bytes = 0;
    size_t variable_bytes = 0;                                   ///< In bank 3.
    std::map<unsigned, std::span<const std::byte>> fixed_banks;  ///< They must outlive the program.
};

/// Step i is word i, and its line is i + 1. Throws an Error, with that line, for a word that is not in the table. One
/// that the model lacks throws when a thread reaches it.
Program lower(KernelCode code);

}  // namespace assay::model::sm90
