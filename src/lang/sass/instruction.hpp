#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/sass/word.hpp"

namespace assay::sass {

inline constexpr unsigned zero_register = 255;
inline constexpr unsigned zero_uniform_register = 63;
inline constexpr unsigned true_predicate = 7;

struct Operand {
    enum class Kind : uint8_t {
        reg,
        uniform,
        predicate,
        uniform_predicate,
        barrier,  ///< One of the registers by which a warp's threads come together again.
        immediate,
        constant,  ///< In `bank`, at `value` plus the registers.
        address,   ///< `value` plus the registers. With a descriptor, `uniform` is that, and adds nothing.
        target,    ///< `value` bytes from the next instruction, or with .ABS from address 0.
        name,      ///< Just the suffix, such as that of a special register.
    };

    Kind kind = Kind::reg;
    unsigned number = zero_register;
    unsigned uniform = zero_uniform_register;
    unsigned bank = 0;
    int64_t value = 0;
    bool has_descriptor = false;
    bool is_negated = false;
    bool is_absolute = false;
    bool is_inverted = false;  ///< Every bit, or a predicate's truth.
    std::vector<std::string_view> suffixes;

    [[nodiscard]] bool has(std::string_view suffix) const { return std::ranges::count(suffixes, suffix) != 0; }
    [[nodiscard]] bool is_predicate() const { return kind == Kind::predicate || kind == Kind::uniform_predicate; }

    /// RZ, URZ, PT or UPT, which ignore what is written to them.
    [[nodiscard]] bool is_fixed() const {
        return (kind == Kind::reg && number == zero_register) ||
               (kind == Kind::uniform && number == zero_uniform_register) ||
               (is_predicate() && number == true_predicate);
    }
};

struct Layout;

/// A word, taken apart. Its texts point into the table.
struct Instruction {
    const Layout* layout = nullptr;

    /// The mnemonic, without the U that starts those of the uniform datapath.
    std::string_view operation;
    std::vector<std::string_view> modifiers;
    Operand guard;
    std::vector<Operand> operands;  ///< Those too that a listing leaves out.

    [[nodiscard]] bool has(std::string_view modifier) const { return std::ranges::count(modifiers, modifier) != 0; }

    /// The mnemonic with its modifiers.
    [[nodiscard]] std::string name() const;
};

/// Of a special register's name, or of a form that has one.
inline bool names_a_clock(std::string_view text) {
    return text.find("SR_CLOCK") != std::string_view::npos || text.find("SR_GLOBALTIMER") != std::string_view::npos;
}

/// Nothing unless the table explains every bit, and the chip would run it.
std::optional<Instruction> decode(Word word);

/// In nvdisasm's notation, with no semicolon. `offset` is its place in the kernel, from which targets are worked out.
std::string format_instruction(const Instruction& instruction, uint64_t offset);

}  // namespace assay::sass
