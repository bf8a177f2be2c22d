// The unit reduces its operand to a fixed-point argument. The argument's top bits pick a segment, and its low 17 bits
// k give the sum  constant + linear x k + quadratic x square(k),  which is truncated to the result.
// docs/model.md credits those who worked this datapath out.

#include "number/sfu.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <type_traits>

#include "number/lane_float.hpp"
#include "number/sfu_tables.hpp"
#include "support/simd.hpp"

namespace assay::sfu {
namespace {

constexpr FloatMasks<uint32_t> f32 = host_masks<uint32_t>;
constexpr unsigned fraction_bits = f32_format.fraction_bits;
constexpr uint32_t fraction_mask = f32_format.fraction_mask();
constexpr int bias = f32_format.bias();

constexpr unsigned offset_bits = 17;
constexpr double sum_unit = 0x1p-40;

/// k x k in units of 2^19. The squarer leaves out every partial product of less weight, so it falls a little short.
/// Bit 0 of k is in none of those that it keeps, so this takes k / 2, and works in 16-bit lanes.
uint16_t truncated_square(uint16_t half_k) {
    // The products among bits 10 and up are all kept. Each lower bit keeps those with the bits from 18 less its place.
    const uint16_t high = half_k >> 9;
    uint16_t total = 2 * high * high;
#pragma GCC unroll 8
    for (unsigned bit = 2; bit < 10; ++bit) {
        const uint16_t partners = bit == 9 ? 2 * high : half_k >> (17 - bit);
        const int16_t bit_on_top = static_cast<int16_t>(half_k << (16 - bit));
        total += partners & static_cast<uint16_t>(bit_on_top >> 15);
    }
    return total;
}

int exponent_of(uint32_t x) {
    return static_cast<int>(f32.magnitude(x) >> fraction_bits) - bias;
}

/// |x| x 2^scale, truncated, and modulo 2^32.
uint32_t to_fixed(uint32_t x, int scale) {
    const uint32_t significand = (x & fraction_mask) | f32.min_normal;
    const int shift = exponent_of(x) + scale - static_cast<int>(fraction_bits);
    return significand << std::clamp(shift, 0, 31) >> std::clamp(-shift, 0, 31);
}

/// Cuts a number to 24 significant bits.
uint32_t truncated_to_f32(double number) {
    constexpr uint64_t dropped = low_bits(f64_format.fraction_bits - fraction_bits);
    return as_bits(static_cast<float>(as_float(as_bits(number) & ~dropped)));
}

/// `value` x 2^exponent for a normal `value`, or zero if that is not normal.
uint32_t scaled(uint32_t value, int exponent) {
    const uint32_t result = value + (static_cast<uint32_t>(exponent) << fraction_bits);
    return static_cast<int32_t>(result) < static_cast<int32_t>(f32.min_normal) ? 0 : result;
}

/// The sum is a whole number below 2^53, so doubles hold each step exactly; vector units have no 64-bit multiplier.
double interpolate(const Segment& segment, uint32_t argument, uint32_t square) {
    const auto k = static_cast<int32_t>(bit_field(argument, 0, offset_bits));
    return segment.constant + static_cast<double>(segment.linear) * k +
           static_cast<double>(segment.quadratic) * static_cast<int32_t>(square);
}

/// For a sum near 1, whose last bits matter only by their carry. It is then worked out in words.
struct ShortSegment {
    static constexpr unsigned dropped_bits = 11;

    int32_t constant;  ///< Without those bits.
    int32_t rest_of_constant;
    int32_t linear;
    int32_t quadratic;

    [[nodiscard]] uint32_t value(uint32_t argument, uint32_t square) const {
        const auto low_k = static_cast<int32_t>(bit_field(argument, 0, dropped_bits));
        const auto high_k = static_cast<int32_t>(bit_field(argument, dropped_bits, offset_bits - dropped_bits));
        const int32_t fine = rest_of_constant + linear * low_k + quadratic * static_cast<int32_t>(square);
        const int32_t sum = constant + linear * high_k + (fine >> dropped_bits);
        // With the bit after its first 24 cleared, the conversion rounds down.
        const int32_t rounds_down = sum & ~(sum >> (fraction_bits + 1));
        return as_bits(static_cast<float>(rounds_down) * static_cast<float>(sum_unit * (1U << dropped_bits)));
    }
};

template <size_t count>
constexpr std::array<ShortSegment, count> shortened(const Segment (&segments)[count]) {
    std::array<ShortSegment, count> table{};
    std::ranges::transform(segments, table.begin(), [](const Segment& segment) {
        const auto constant = static_cast<uint64_t>(segment.constant);
        return ShortSegment{static_cast<int32_t>(constant >> ShortSegment::dropped_bits),
                            static_cast<int32_t>(bit_field(constant, 0, ShortSegment::dropped_bits)), segment.linear,
                            segment.quadratic};
    });
    return table;
}

// Each function gives its table, the `argument` for an operand, and the `result` for the sum as an f32. Unless its
// table is short, it also gives that `value`.

struct Reciprocal {
    static constexpr auto table = shortened(reciprocal_segments);
    static uint32_t argument(uint32_t x) { return 2 * (x & fraction_mask); }
    static uint32_t result(uint32_t x, uint32_t value) {
        return (f32.is_tiny(x) ? f32.infinity : scaled(value, -exponent_of(x))) | (x & f32.sign);
    }
};

/// The roots cover the operands from 1 to 4.
struct RootArgument {
    static uint32_t argument(uint32_t x) { return (x - f32.one) & (2 * f32.min_normal - 1); }
};

struct ReciprocalRoot : RootArgument {
    static constexpr auto table = shortened(reciprocal_root_segments);
    static uint32_t result(uint32_t x, uint32_t value) {
        const uint32_t number = scaled(argument(x) == 0 ? f32.one : value, -(exponent_of(x) >> 1));
        const uint32_t positive = x == f32.infinity ? 0 : number;
        return f32.is_tiny(x) ? (x & f32.sign) | f32.infinity : (x >= f32.sign ? f32.canonical_nan() : positive);
    }
};

struct Root : RootArgument {
    static constexpr auto table = shortened(root_segments);
    static uint32_t result(uint32_t x, uint32_t value) {
        const uint32_t positive = x == f32.infinity ? x : scaled(value, exponent_of(x) >> 1);
        return f32.is_tiny(x) ? x & f32.sign : (x >= f32.sign ? f32.canonical_nan() : positive);
    }
};

struct PowerOfTwo {
    static constexpr auto table = shortened(power_segments);

    /// A negative operand with a fraction is complemented, not negated.
    static int32_t fixed(uint32_t x) {
        const uint32_t magnitude = to_fixed(x, fraction_bits);
        const uint32_t negative = (magnitude & fraction_mask) == 0 ? 0 - magnitude : ~magnitude;
        return static_cast<int32_t>(x >= f32.sign ? negative : magnitude);
    }
    static uint32_t argument(uint32_t x) { return fixed(x) & fraction_mask; }
    static uint32_t result(uint32_t x, uint32_t value) {
        const uint32_t out_of_range = x >= f32.sign ? 0 : f32.infinity;
        return exponent_of(x) >= 7 ? out_of_range : scaled(value, fixed(x) >> fraction_bits);
    }
};

struct Logarithm {
    static constexpr const Segment* table = logarithm_segments;
    static uint32_t argument(uint32_t x) { return x & fraction_mask; }

    /// The exponent joins the sum, which is complemented if negative and keeps 36 fraction bits.
    static uint32_t value(uint32_t x, double sum) {
        constexpr double steps_of_16 = 0x1.8p56;  // Adding this rounds to a multiple of 16.
        const double total = exponent_of(x) / sum_unit + sum;
        const double magnitude = std::abs(total + 0.5) - 0.5;
        return truncated_to_f32((magnitude - 7.5 + steps_of_16 - steps_of_16) * sum_unit);
    }
    static uint32_t result(uint32_t x, uint32_t value) {
        const uint32_t number = (value & (x == f32.one ? 0 : UINT32_MAX)) | ((x - f32.one) & f32.sign);
        const uint32_t positive = x >= f32.infinity ? f32.infinity : number;
        return f32.is_tiny(x) ? f32.sign | f32.infinity : (x >= f32.sign ? f32.canonical_nan() : positive);
    }
};

/// The table covers a quarter of a turn; the odd quarters are mirrored by complementing.
template <bool is_cosine>
struct Sine {
    static constexpr const Segment* table = sine_segments;
    static uint32_t value(uint32_t /*x*/, double sum) { return truncated_to_f32(sum * sum_unit); }
    static uint32_t quarters(uint32_t x) { return to_fixed(x, fraction_bits + 2) + (is_cosine ? f32.min_normal : 0); }
    static uint32_t argument(uint32_t x) {
        return ((quarters(x) & f32.min_normal) != 0 ? ~quarters(x) : quarters(x)) & fraction_mask;
    }
    static uint32_t result(uint32_t x, uint32_t value) {
        const uint32_t sign = (bit_field(quarters(x), fraction_bits + 1, 1) << 31) ^ (is_cosine ? 0 : x & f32.sign);
        return f32.magnitude(x) == f32.infinity ? f32.canonical_nan() : value | sign;
    }
};

/// Each binade from 2^-8 to 8 has a few segments, and ignores the fraction bits below k.
struct Tanh {
    static constexpr const Segment* table = tanh_segments;
    static constexpr int first_exponent = -8;
    static constexpr int binades = std::size(tanh_segment_bits);

    static uint32_t argument(uint32_t x) {
        uint32_t first_segment = 0;
        uint32_t segment_bits = tanh_segment_bits[0];
#pragma GCC unroll 16
        for (int binade = 1; binade < binades; ++binade) {
            const uint32_t reached = sign_mask<uint32_t>(first_exponent + binade - 1 - exponent_of(x));
            first_segment += reached & 1U << tanh_segment_bits[binade - 1];
            segment_bits += reached & (tanh_segment_bits[binade] - tanh_segment_bits[binade - 1]);
        }
        return (first_segment << offset_bits) + ((x & fraction_mask) >> (fraction_bits - offset_bits - segment_bits));
    }
    static uint32_t value(uint32_t /*x*/, double sum) {
        return truncated_to_f32(sum * 0x1p-48);
    }
    static uint32_t result(uint32_t x, uint32_t value) {
        const uint32_t magnitude = exponent_of(x) >= first_exponent + binades ? f32.one : value;
        return exponent_of(x) < first_exponent ? x : magnitude | (x & f32.sign);
    }
};

/// Of a block of lanes, in plain arrays for a vector unit to load. A segment's halves are moved whole.
template <typename Entry, size_t count>
class GatheredSegments {
public:
    void set(size_t lane, const Entry& segment) {
        const auto* const bytes = reinterpret_cast<const std::byte*>(&segment);
        std::memcpy(&constants_[lane * parts], bytes, sizeof(uint64_t));
        std::memcpy(&factors_[2 * lane], bytes + offsetof(Entry, linear), sizeof(uint64_t));
    }

    Entry operator()(size_t lane) const {
        if constexpr (parts == 1) {
            return {constants_[lane], factors_[2 * lane], factors_[2 * lane + 1]};
        } else {
            return {constants_[2 * lane], constants_[2 * lane + 1], factors_[2 * lane], factors_[2 * lane + 1]};
        }
    }

private:
    static constexpr size_t parts = sizeof(uint64_t) / sizeof(Entry::constant);

    std::array<decltype(Entry::constant), parts * count> constants_;
    std::array<int32_t, 2 * count> factors_;
};

template <typename Unit>
uint32_t value_in(const Segment& segment, uint32_t x, uint32_t argument, uint32_t square) {
    return Unit::value(x, interpolate(segment, argument, square));
}

template <typename Unit>
uint32_t value_in(const ShortSegment& segment, uint32_t /*x*/, uint32_t argument, uint32_t square) {
    return segment.value(argument, square);
}

/// Neighbouring operands mostly share a segment, which is then looked up once.
template <typename Unit>
void evaluate_with(std::span<const uint32_t> operands, std::span<uint32_t> results) {
    constexpr size_t block = 256;
    const auto evaluate_block = [](const uint32_t* x, uint32_t* out, size_t count) {
        std::array<uint32_t, block> arguments;
        std::array<uint16_t, block> squares;
        const uint32_t first_argument = Unit::argument(x[0]);
        uint32_t varying_bits = 0;
        for (size_t lane = 0; lane < count; ++lane) {
            arguments[lane] = Unit::argument(x[lane]);
            squares[lane] = static_cast<uint16_t>(arguments[lane] / 2);
            varying_bits |= arguments[lane] ^ first_argument;
        }
        for (size_t lane = 0; lane < count; ++lane) {
            squares[lane] = truncated_square(squares[lane]);
        }
        const auto sum_with = [&](const auto& segment_of) {
            ASSAY_INDEPENDENT_LANES
            for (size_t lane = 0; lane < count; ++lane) {
                out[lane] = value_in<Unit>(segment_of(lane), x[lane], arguments[lane], squares[lane]);
            }
        };
        if (varying_bits >> offset_bits == 0) {
            sum_with([shared = Unit::table[first_argument >> offset_bits]](size_t) { return shared; });
        } else {
            GatheredSegments<std::remove_cvref_t<decltype(Unit::table[0])>, block> segments;
#pragma GCC unroll 4
            for (size_t lane = 0; lane < count; ++lane) {
                segments.set(lane, Unit::table[arguments[lane] >> offset_bits]);
            }
            sum_with(segments);
        }
        ASSAY_INDEPENDENT_LANES
        for (size_t lane = 0; lane < count; ++lane) {
            const uint32_t result = Unit::result(x[lane], out[lane]);
            out[lane] = f32.is_nan(x[lane]) ? f32.canonical_nan() : result;
        }
    };
    for (size_t first = 0; first < operands.size(); first += block) {
        vectorised(evaluate_block, &operands[first], &results[first], std::min(block, operands.size() - first));
    }
}

}  // namespace

void evaluate(Function function, std::span<const uint32_t> operands, std::span<uint32_t> results) {
    switch (function) {
        case Function::reciprocal: return evaluate_with<Reciprocal>(operands, results);
        case Function::reciprocal_root: return evaluate_with<ReciprocalRoot>(operands, results);
        case Function::root: return evaluate_with<Root>(operands, results);
        case Function::power_of_two: return evaluate_with<PowerOfTwo>(operands, results);
        case Function::logarithm: return evaluate_with<Logarithm>(operands, results);
        case Function::sine: return evaluate_with<Sine<false>>(operands, results);
        case Function::cosine: return evaluate_with<Sine<true>>(operands, results);
        case Function::tanh: return evaluate_with<Tanh>(operands, results);
    }
}

}  // namespace assay::sfu
