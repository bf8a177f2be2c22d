#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

/// How the bits of a register are read. The names are PTX's; a name ending in x2 or x4 packs several elements.
// clang-format off
enum class ValueType : uint8_t {
    pred,
    b8, b16, b32, b64,
    u8, u16, u32, u64,
    s8, s16, s32, s64,
    e4m3, e5m2, f16, bf16, tf32, f32, f64,
    u16x2, s16x2, e4m3x2, e5m2x2, e4m3x4, e5m2x4, f16x2, bf16x2,
};
// clang-format on

enum class ValueKind : uint8_t { predicate, untyped, unsigned_integer, signed_integer, floating };

struct TypeInfo {
    std::string_view name;
    ValueKind kind;
    unsigned bits;      ///< Of the whole value; 1 for a predicate.
    ValueType element;  ///< The type itself unless it is packed.
    unsigned elements;

    /// The size in a column of rows.
    [[nodiscard]] unsigned bytes() const { return (bits + 7) / 8; }
    [[nodiscard]] unsigned element_bits() const { return bits / elements; }
};

const TypeInfo& info(ValueType type);
std::optional<ValueType> find_type(std::string_view name);

/// The plain type of a kind and width, such as s32. The floating types are f16, f32 and f64.
std::optional<ValueType> find_type(ValueKind kind, unsigned bits);

/// The bits of a value written as text; docs/values.md has the forms. With `bare_hex`, plain digits are hex bits.
/// Throws an Error for text that is no value, or a value that does not fit.
uint64_t parse_value(std::string_view text, ValueType type, bool bare_hex = false);

/// Lower-case hex, padded to the type's width.
std::string format_bits(uint64_t bits, ValueType type);

/// The shortest text that `parse_value` reads as the same bits. Untyped values print as unsigned integers.
std::string format_value(uint64_t bits, ValueType type);

}  // namespace assay
