#pragma once

#include <algorithm>
#include <bit>

#include "assay/rows.hpp"
#include "assay/sweep.hpp"
#include "number/float_format.hpp"
#include "number/order.hpp"

namespace assay {

struct Difference {
    DifferenceClass kind = DifferenceClass::tolerated;
    uint64_t ulp = 0;

    /// Keeps the worse of each.
    void include(Difference other) {
        kind = std::max(kind, other.kind);
        ulp = std::max(ulp, other.ulp);
    }
};

/// The bin of DiffReport::ulp_histogram for a distance above 0.
inline unsigned ulp_bin(uint64_t ulp) {
    return std::bit_width(ulp - 1);
}

/// A cheap test for the commonest difference: one ulp between ordinary values, of class `value`. It holds if the bits
/// differ by one and (bits & magnitude_mask) - first < count, as both neighbours of those are of their class and sign.
struct OrdinaryValues {
    uint64_t magnitude_mask = 0;
    uint64_t first = 0;
    uint64_t count = 0;

    /// There are none unless `outputs` is a single number.
    explicit OrdinaryValues(const std::vector<Column>& outputs) {
        const TypeInfo& type = info(outputs.front().type);
        if (outputs.size() == 1 && type.elements == 1 && type.kind != ValueKind::predicate) {
            const bool is_float = type.kind == ValueKind::floating;
            magnitude_mask = low_bits(type.bits - 1);
            first = 1 + (is_float ? float_format(type.element).min_normal() : 0);
            count = (is_float ? float_format(type.element).max_finite() : magnitude_mask) - first;
        }
    }
};

/// Measures the difference between results of one type. Each language's sweep kernels have a twin of it.
class DifferenceMeter {
public:
    DifferenceMeter(ValueType type, Tolerance tolerance)
        : type_(&info(type)), format_(float_format(type)), order_(type_->element), tolerance_(tolerance) {}

    [[nodiscard]] unsigned bytes() const { return type_->bytes(); }

    [[nodiscard]] Difference between(uint64_t a, uint64_t b) const {
        if (type_->elements == 1) {
            return between_elements(a, b);
        }
        Difference worst;
        for (unsigned first = 0; first < type_->bits; first += type_->element_bits()) {
            worst.include(between_elements(bit_field(a, first, type_->element_bits()),
                                           bit_field(b, first, type_->element_bits())));
        }
        return worst;
    }

private:
    [[nodiscard]] Difference between_elements(uint64_t a, uint64_t b) const {
        using enum DifferenceClass;
        if (a == b) {
            return {};
        }
        uint64_t ulp = std::max(order_.rank(a), order_.rank(b)) - std::min(order_.rank(a), order_.rank(b));
        if (type_->kind != ValueKind::floating) {
            return {ulp <= tolerance_.ulp ? tolerated : value, ulp};
        }
        if (format_.is_nan(a) && format_.is_nan(b)) {
            return {tolerance_.any_nan ? tolerated : nan_bits};
        }
        if (format_.is_nan(a) || format_.is_nan(b)) {
            return {nan_or_number};
        }
        ulp -= format_.is_negative(a ^ b) ? 1 : 0;  // The two zeros are one point.
        if (ulp == 0) {
            return {tolerance_.any_zero ? tolerated : zero_sign};
        }
        if (ulp <= tolerance_.ulp) {
            return {tolerated, ulp};
        }
        return {format_.is_subnormal(a) || format_.is_subnormal(b) ? subnormal : value, ulp};
    }

    const TypeInfo* type_;
    FloatFormat format_;
    ValueOrder order_;
    Tolerance tolerance_;
};

}  // namespace assay
