#pragma once

#include <cstdint>

namespace assay {

/// How two values can stand to each other. A comparison is a set of these.
namespace relation {
inline constexpr uint32_t less = 1;
inline constexpr uint32_t equal = 2;
inline constexpr uint32_t greater = 4;
inline constexpr uint32_t unordered = 8;
}  // namespace relation

using Relations = uint32_t;

/// Neither may be a NaN.
template <typename Value>
Relations relation_of(Value a, Value b) {
    return a < b ? relation::less : (a == b ? relation::equal : relation::greater);
}

}  // namespace assay
