#pragma once

// Floating-point steps on bits, without branches, so that loops over them vectorise.
// `Bits` is uint32_t or uint64_t, and holds narrower formats zero-extended.

#include <algorithm>
#include <bit>
#include <type_traits>

#include "number/float_format.hpp"

namespace assay {

template <typename Bits>
using HostFloat = std::conditional_t<sizeof(Bits) == sizeof(double), double, float>;

template <typename Bits>
inline constexpr FloatFormat host_format = sizeof(Bits) == sizeof(double) ? f64_format : f32_format;

inline float as_float(uint32_t bits) {
    return std::bit_cast<float>(bits);
}
inline double as_float(uint64_t bits) {
    return std::bit_cast<double>(bits);
}
inline uint32_t as_bits(float value) {
    return std::bit_cast<uint32_t>(value);
}
inline uint64_t as_bits(double value) {
    return std::bit_cast<uint64_t>(value);
}

/// A FloatFormat's landmarks, as wide as the lanes.
template <typename Bits>
struct FloatMasks {
    using Signed = std::make_signed_t<Bits>;

    Bits sign;
    Bits infinity;
    Bits max_number;
    Bits min_normal;
    Bits one;
    Bits quiet_bit;

    constexpr explicit FloatMasks(FloatFormat format)
        : sign(format.sign_bit()),
          infinity(format.infinity()),
          max_number(format.max_number()),
          min_normal(format.min_normal()),
          one(format.one()),
          quiet_bit(format.quiet_bit()) {}

    [[nodiscard]] constexpr Bits magnitude(Bits x) const { return x & (sign - 1); }

    /// All bits but the sign: the NaN that NVIDIA's units give.
    [[nodiscard]] constexpr Bits canonical_nan() const { return sign - 1; }

    // Magnitudes are compared as signed numbers, which AVX2 does in one instruction.
    [[nodiscard]] constexpr bool is_nan(Bits x) const {
        return static_cast<Signed>(magnitude(x)) > static_cast<Signed>(max_number);
    }
    [[nodiscard]] constexpr bool is_tiny(Bits x) const {
        return static_cast<Signed>(magnitude(x)) < static_cast<Signed>(min_normal);
    }

    [[nodiscard]] constexpr Bits canonical(Bits x) const { return is_nan(x) ? canonical_nan() : x; }
    [[nodiscard]] constexpr Bits flushed(Bits x) const { return is_tiny(x) ? x & sign : x; }

    /// Clamps to +0 .. 1; a NaN gives +0.
    [[nodiscard]] constexpr Bits saturated(Bits x) const { return x > max_number ? 0 : std::min(x, one); }

    /// Rises with the value, and is equal for the two zeros.
    [[nodiscard]] constexpr Signed order(Bits x) const {
        return static_cast<Signed>((x & sign) != 0 ? 0 - magnitude(x) : x);
    }
};

template <typename Bits>
inline constexpr FloatMasks<Bits> host_masks{host_format<Bits>};

/// A rounding mode as masks.
template <typename Bits>
class RoundingMasks {
public:
    explicit RoundingMasks(Rounding rounding)
        : nearest_(rounding == Rounding::nearest_even ? ~Bits{0} : 0),
          away_if_positive_(rounding == Rounding::up ? ~Bits{0} : 0),
          away_if_negative_(rounding == Rounding::down ? ~Bits{0} : 0) {}

    /// All ones if a magnitude of this sign may be rounded up.
    [[nodiscard]] Bits may_grow(Bits negative) const { return nearest_ | away(negative); }

    /// `negative` is all ones or zero. The shift is at least 1, and the sum of magnitude and 2^shift must fit.
    [[nodiscard]] Bits shift_right(Bits magnitude, Bits shift, Bits negative) const {
        const Bits dropped = ~(~Bits{0} << shift);
        const Bits to_nearest_even = (dropped >> 1) + (magnitude >> shift & 1);
        return (magnitude + ((to_nearest_even & nearest_) | (dropped & away(negative)))) >> shift;
    }

private:
    [[nodiscard]] Bits away(Bits negative) const {
        return (away_if_negative_ & negative) | (away_if_positive_ & ~negative);
    }

    Bits nearest_;
    Bits away_if_positive_;
    Bits away_if_negative_;
};

template <typename Bits>
Bits sign_mask(Bits x) {
    return 0 - (x >> (8 * sizeof(Bits) - 1));
}

/// Rounds an f32 or f64 to a format with fewer fraction bits. A NaN gives the canonical NaN.
template <typename Bits>
class Narrowing {
public:
    /// With `saturate`, whatever would be infinite gives the largest finite value.
    Narrowing(FloatFormat to, Rounding rounding, bool saturate = false)
        : rounding_(rounding),
          sign_(to.sign_bit()),
          max_finite_(to.max_finite()),
          overflow_step_(saturate ? 0 : 1),
          smallest_normal_field_(from.bias() - to.bias() + 1),
          dropped_bits_(from.fraction_bits - to.fraction_bits) {}

    Bits operator()(Bits x) const {
        constexpr FloatMasks<Bits> masks = host_masks<Bits>;
        const Bits magnitude = masks.magnitude(x);
        const Bits negative = sign_mask(x);

        // Taking this from the exponent field rebiases a normal result, and leaves a subnormal one its leading 1.
        const Bits field = std::min(std::max<Bits>(magnitude >> from.fraction_bits, 1), smallest_normal_field_);
        const Bits rebiased = magnitude - ((field - 1) << from.fraction_bits);
        const Bits shift = std::min<Bits>(dropped_bits_ + smallest_normal_field_ - field, from.fraction_bits + 2);

        const Bits may_overflow = rounding_.may_grow(negative) | (magnitude == masks.infinity ? 1 : 0);
        const Bits largest = max_finite_ + (overflow_step_ & may_overflow);
        const Bits rounded = std::min(rounding_.shift_right(rebiased, shift, negative), largest);
        return masks.is_nan(x) ? sign_ - 1 : rounded | (sign_ & negative);
    }

private:
    static constexpr FloatFormat from = host_format<Bits>;

    RoundingMasks<Bits> rounding_;
    Bits sign_;
    Bits max_finite_;
    Bits overflow_step_;
    Bits smallest_normal_field_;
    Bits dropped_bits_;
};

/// Gives the f32 equal to a value of f16 or an 8-bit format. A NaN keeps its sign, and its payload at the top.
class Widening {
public:
    explicit Widening(FloatFormat from)
        : masks_(from),
          shift_(f32_format.fraction_bits - from.fraction_bits),
          rebias_((f32_format.bias() - from.bias()) << f32_format.fraction_bits),
          subnormal_step_(as_float(static_cast<uint32_t>(
              f32_format.power_of_two(from.min_exponent() - static_cast<int>(from.fraction_bits))))) {}

    uint32_t operator()(uint32_t x) const {
        const uint32_t magnitude = masks_.magnitude(x);
        const uint32_t subnormal = as_bits(static_cast<float>(static_cast<int32_t>(magnitude)) * subnormal_step_);
        const uint32_t normal = (magnitude << shift_) + rebias_;
        const uint32_t not_finite = magnitude >= masks_.infinity ? host_masks<uint32_t>.infinity : 0;
        return (masks_.is_tiny(x) ? subnormal : normal) | not_finite | (x == magnitude ? 0 : host_masks<uint32_t>.sign);
    }

private:
    FloatMasks<uint32_t> masks_;
    uint32_t shift_;
    uint32_t rebias_;
    float subnormal_step_;
};

}  // namespace assay
