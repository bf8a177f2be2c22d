#pragma once

#include <map>
#include <span>
#include <vector>

#include <optional>
#include "lang/sass/word.hpp"
#include "model/core/program.hpp"
#include "model/driver/functions.hpp"

namespace assay::model::sm90 {

inline constexpr uint64_t most_function_bytes = uint64_t{1} << 28;

/// Where the code in a section of the cubin seems to be.
constexpr uint64_t code_address(size_t section) {
    return (uint64_t{0x1e} << 40) + section * most_function_bytes;
}

/// A function that a cubin leaves to the driver, or nothing for one that the model does not know.
using External = std::optional<driver::Function>;

/// They lie just below the code.
constexpr uint64_t address_of(External function) {
    return code_address(0) - (function ? static_cast<uint64_t>(*function) + 2 : 1) * sass::Word::bytes;
}

/// One kernel with the functions that it calls.
struct KernelCode {
    /// A section of code. Mostly the kernel's has its functions too.
    struct Part {
        uint64_t address = 0;
        size_t first_word = 0;
        size_t words = 0;
        size_t symbol = 0;
    };

    [[nodiscard]] const Part& part_with(size_t word) const;
    [[nodiscard]] uint64_t address_of_word(size_t word) const;

    std::vector<sass::Word> words;
    std::vector<Part> parts;  ///< In the order of their words. The first is the kernel's.
    unsigned registers = 0;
    uint32_t local_bytes = 0;  ///< Of a thread. They end at `top_of_stack`.
    size_t argument_bytes = 0;
    size_t variable_bytes = 0;                                   ///< In bank 3.
    std::map<unsigned, std::span<const std::byte>> fixed_banks;  ///< They must outlive the program.
};

/// The step of the instruction or external function at an address. `parts` are all of the code's.
std::optional<size_t> step_at(uint64_t address, std::span<const KernelCode::Part> parts);

/// Step i is word i, and its line is i + 1. Throws an Error, with that line, for a word that is not in the table. One
/// that the model lacks throws when a thread reaches it.
Program lower(KernelCode code);

}  // namespace assay::model::sm90
