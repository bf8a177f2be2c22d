#include "assay/value_type.hpp"

#include <iterator>

namespace assay {
namespace {

using enum ValueType;
using enum ValueKind;

// In the order of the enumeration.
constexpr TypeInfo types[] = {
    {"pred", predicate, 1, pred, 1},
    {"b8", untyped, 8, b8, 1},
    {"b16", untyped, 16, b16, 1},
    {"b32", untyped, 32, b32, 1},
    {"b64", untyped, 64, b64, 1},
    {"u8", unsigned_integer, 8, u8, 1},
    {"u16", unsigned_integer, 16, u16, 1},
    {"u32", unsigned_integer, 32, u32, 1},
    {"u64", unsigned_integer, 64, u64, 1},
    {"s8", signed_integer, 8, s8, 1},
    {"s16", signed_integer, 16, s16, 1},
    {"s32", signed_integer, 32, s32, 1},
    {"s64", signed_integer, 64, s64, 1},
    {"e4m3", floating, 8, e4m3, 1},
    {"e5m2", floating, 8, e5m2, 1},
    {"f16", floating, 16, f16, 1},
    {"bf16", floating, 16, bf16, 1},
    {"tf32", floating, 32, tf32, 1},
    {"f32", floating, 32, f32, 1},
    {"f64", floating, 64, f64, 1},
    {"u16x2", unsigned_integer, 32, u16, 2},
    {"s16x2", signed_integer, 32, s16, 2},
    {"e4m3x2", floating, 16, e4m3, 2},
    {"e5m2x2", floating, 16, e5m2, 2},
    {"e4m3x4", floating, 32, e4m3, 4},
    {"e5m2x4", floating, 32, e5m2, 4},
    {"f16x2", floating, 32, f16, 2},
    {"bf16x2", floating, 32, bf16, 2},
};
static_assert(std::size(types) == static_cast<size_t>(bf16x2) + 1);

}  // namespace

const TypeInfo& info(ValueType type) {
    return types[static_cast<size_t>(type)];
}

std::optional<ValueType> find_type(std::string_view name) {
    for (const TypeInfo& type : types) {
        if (type.name == name) {
            return static_cast<ValueType>(&type - types);
        }
    }
    return std::nullopt;
}

std::optional<ValueType> find_type(ValueKind kind, unsigned bits) {
    for (const ValueType type : {pred, b8, b16, b32, b64, u8, u16, u32, u64, s8, s16, s32, s64, f16, f32, f64}) {
        if (info(type).kind == kind && info(type).bits == bits) {
            return type;
        }
    }
    return std::nullopt;
}

}  // namespace assay
