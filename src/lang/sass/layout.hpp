#pragma once

// The rows of the table, worked out.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/sass/instruction.hpp"
#include "number/float_format.hpp"

namespace assay::sass {

/// Bits of a word that hold one number, the lowest first. With none, the number is 0.
class Bits {
public:
    Bits() = default;
    explicit Bits(Field field) : parts_{field} {}

    /// As the table writes it.
    explicit Bits(std::string_view text);

    explicit operator bool() const { return !parts_.empty(); }
    [[nodiscard]] unsigned width() const;
    [[nodiscard]] uint64_t get(Word word) const;
    [[nodiscard]] Word with(Word word, uint64_t value) const;

private:
    std::vector<Field> parts_;
};

/// A name for each value of some bits.
struct Choice {
    static constexpr std::string_view invalid = "?";

    Bits bits;
    std::vector<std::string> names;

    /// Nothing for a value that has no meaning.
    [[nodiscard]] std::optional<std::string_view> name_in(Word word) const;
};

/// Where the parts of one operand are, and how it is written.
struct OperandLayout {
    enum class Notation : uint8_t { unsigned_hex, signed_hex, f32, f64_top, half_pair, by_modifiers };

    Operand::Kind kind = Operand::Kind::reg;
    Bits number;
    Bits uniform;
    Bits bank;
    Bits value;
    Bits negated;
    Bits absolute;
    Bits inverted;
    std::vector<Choice> suffixes;

    std::string_view descriptor_name;  ///< If any, the register is written in brackets after it.
    std::string_view register_width;   ///< If any, it follows the register of an address.
    Notation notation = Notation::unsigned_hex;
    unsigned value_scale = 1;
    bool has_descriptor = false;
    bool is_optional = false;
    bool follows_space = false;
    bool is_reversed = false;  ///< A predicate's number is stored inverted, or a target is printed as it is stored.

    [[nodiscard]] bool has_signed_value() const {
        return kind != Operand::Kind::immediate || notation == Notation::signed_hex;
    }

    /// The format of an immediate that is written as one float. Of an f64, the word has only the top half.
    [[nodiscard]] std::optional<FloatFormat> float_format(const Instruction& instruction) const;
};

/// One encoding: a row of the table, in one form.
struct Layout {
    std::string mnemonic;
    std::string_view operation;
    unsigned traits = 0;

    Word pattern;        ///< With every field zero.
    Word variable_bits;  ///< Those of its fields, the guard and the schedule.
    std::vector<Choice> modifiers;
    OperandLayout guard;
    std::vector<OperandLayout> operands;
};

/// Those with that value in `field::operation`. Each opcode's are worked out on first use.
const std::vector<Layout>& layouts_of(unsigned opcode);

std::vector<const Layout*> layouts_named(std::string_view mnemonic);

/// The format of each half of a pair.
FloatFormat half_format(const Instruction& instruction);

}  // namespace assay::sass
