#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "number/amd/floats.hpp"

namespace assay::amd {

/// Toward zero, saturating. A NaN gives 0.
template <typename Integer>
std::make_unsigned_t<Integer> to_integer(double value) {
    using Limits = std::numeric_limits<Integer>;
    return static_cast<Integer>(std::isnan(value) ? 0 : std::clamp<double>(value, Limits::min(), Limits::max()));
}

/// For the two conversions that round otherwise, a NaN is as an infinity of its sign.
inline double nan_as_infinity(uint32_t bits) {
    return as_float(F32::is_nan(bits) ? (bits & F32::masks.sign) | F32::masks.infinity : bits);
}

/// -1 or 0 up to 1, over all of the type but its lowest value.
template <typename Integer>
inline uint32_t normalised(double value) {
    const double clamped = std::isnan(value) ? 0 : std::clamp(value, std::is_signed_v<Integer> ? -1.0 : 0.0, 1.0);
    return to_integer<Integer>(std::nearbyint(clamped * std::numeric_limits<Integer>::max()));
}

constexpr uint32_t pair_of(uint64_t low, uint64_t high) {
    return static_cast<uint32_t>(high << 16 | bit_field(low, 0, 16));
}

}  // namespace assay::amd
