#pragma once

// One instruction in LLVM's notation, from its disassembler or from a user.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace assay::amdgpu {

/// The scalar registers above s105. The last three are no registers, and are kept as if they were.
namespace scalar {
inline constexpr unsigned vcc = 106;
inline constexpr unsigned ttmp0 = 108;
inline constexpr unsigned m0 = 124;
inline constexpr unsigned null = 125;
inline constexpr unsigned exec = 126;
inline constexpr unsigned scc = 128;
inline constexpr unsigned shared_base = 130;
inline constexpr unsigned private_base = 132;
inline constexpr unsigned count = 134;
}  // namespace scalar

struct Operand {
    enum class Kind : uint8_t { vector, scalar, integer, real, off, other };
    enum class Half : uint8_t { whole, low, high };

    Kind kind = Kind::other;
    unsigned number = 0;
    unsigned count = 1;  ///< Of registers.
    Half half = Half::whole;

    int64_t integer = 0;
    bool is_hex = false;  ///< So the disassembler marks a literal, as against an inline constant.
    double real = 0;

    bool is_negated = false;
    bool is_absolute = false;
    bool is_sign_extended = false;

    [[nodiscard]] bool is_vector() const { return kind == Kind::vector; }
    [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
    [[nodiscard]] bool is_register() const { return is_vector() || is_scalar(); }
};

struct Instruction {
    std::string name;      ///< Without the suffix of its encoding.
    std::string encoding;  ///< Such as "e32", "e64_dpp" or "sdwa"; often empty.
    std::vector<Operand> operands;
    std::map<std::string, std::string, std::less<>> modifiers;

    /// The second half of a dual issue, if there is one.
    std::vector<Instruction> partner;

    [[nodiscard]] bool has(std::string_view modifier) const { return modifiers.contains(modifier); }
    [[nodiscard]] std::string_view text_of(std::string_view modifier) const;

    /// A modifier's number, or an item of its list.
    [[nodiscard]] int64_t number_of(std::string_view modifier, int64_t otherwise, size_t item = 0) const;

    /// Whether that is one of the name's parts between underscores.
    [[nodiscard]] bool is_named(std::string_view part) const;

    /// Throws an Error if there is none.
    [[nodiscard]] const Operand& operand(size_t index) const;
};

Operand parse_operand(std::string_view text);

/// The text has no label or comment. Nothing if it does not start with a mnemonic.
std::optional<Instruction> parse_instruction(std::string_view text);

}  // namespace assay::amdgpu
