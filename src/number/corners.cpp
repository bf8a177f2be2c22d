#include "number/corners.hpp"

#include <algorithm>

#include "number/float_format.hpp"

namespace assay {
namespace {

std::vector<uint64_t> float_corners(FloatFormat format) {
    const uint64_t one = format.one();
    const uint64_t half_more = format.quiet_bit();
    const int precision = static_cast<int>(format.fraction_bits);
    std::vector<uint64_t> magnitudes = {
        0,
        1,
        format.fraction_mask(),
        format.min_normal(),
        format.power_of_two(-1),
        one - 1,
        one,
        one + 1,
        one + half_more,
        format.power_of_two(1),
        format.power_of_two(1) + half_more / 2,  // 2.5, a tie
        format.power_of_two(1) + half_more,
        format.power_of_two(precision + 1),  // where the odd integers end
        format.max_finite(),
        format.infinity(),
    };
    for (const int integer_bits : {31, 32, 63}) {
        if (integer_bits <= format.bias()) {
            magnitudes.push_back(format.power_of_two(integer_bits));
        }
    }
    if (format.has_infinity) {
        magnitudes.insert(magnitudes.end(),
                          {format.infinity() + 1, format.infinity() | format.quiet_bit(), format.magnitude_mask()});
    }
    std::vector<uint64_t> values = magnitudes;
    for (const uint64_t magnitude : magnitudes) {
        values.push_back(format.sign_bit() | magnitude);
    }
    return values;
}

std::vector<uint64_t> integer_corners(unsigned bits) {
    const uint64_t all = low_bits(bits);
    const uint64_t top = uint64_t{1} << (bits - 1);
    const uint64_t alternating = all / 3;
    // Small numbers, the shift counts around each register width, and the ends of both ranges.
    std::vector<uint64_t> values = {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65};
    values.insert(values.end(), {top - 1, top, top + 1, all - 2, all - 1, all, alternating, all - alternating});
    for (const unsigned narrower : {7U, 8U, 15U, 16U, 24U, 31U, 32U}) {
        if (narrower + 1 < bits) {
            values.insert(values.end(), {low_bits(narrower), low_bits(narrower) + 1});
        }
    }
    return values;
}

// Each corner appears in each position, beside different neighbours.
std::vector<uint64_t> packed_corners(const TypeInfo& type) {
    const std::vector<uint64_t> corners = corner_values(type.element);
    constexpr size_t neighbour_step = 7;
    std::vector<uint64_t> values = {0};
    for (size_t first = 0; first < corners.size(); ++first) {
        uint64_t value = 0;
        for (unsigned position = 0; position < type.elements; ++position) {
            value |= corners[(first + position * neighbour_step) % corners.size()] << position * type.element_bits();
        }
        values.push_back(value);
    }
    return values;
}

}  // namespace

std::vector<uint64_t> corner_values(ValueType type) {
    const TypeInfo& layout = info(type);
    std::vector<uint64_t> values;
    if (layout.elements > 1) {
        values = packed_corners(layout);
    } else if (layout.kind == ValueKind::predicate) {
        values = {0, 1};
    } else if (layout.kind == ValueKind::floating) {
        values = float_corners(float_format(type));
    } else {
        values = integer_corners(layout.bits);
    }
    // An untyped register often carries a float.
    const std::optional<ValueType> as_float = find_type(ValueKind::floating, layout.bits);
    if (layout.kind == ValueKind::untyped && as_float) {
        const FloatFormat format = float_format(*as_float);
        values.insert(values.end(), {format.one(), format.infinity(), format.infinity() | format.quiet_bit()});
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

}  // namespace assay
