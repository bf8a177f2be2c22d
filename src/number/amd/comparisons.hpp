#pragma once

#include "number/amd/floats.hpp"
#include "number/relation.hpp"

namespace assay::amd {

template <typename Value>
Relations outcome_of(Value a, Value b) {
    return a < b ? relation::less : (a == b ? relation::equal : (a > b ? relation::greater : relation::unordered));
}

/// From 0 to 9: the two NaNs, and then from -infinity up to +infinity.
template <typename F>
unsigned class_of(typename F::Word x) {
    if (F::is_nan(x)) {
        return F::is_signalling(x) ? 0 : 1;
    }
    const unsigned size = F::is_zero(x) ? 0 : (F::masks.is_tiny(x) ? 1 : (F::is_infinite(x) ? 3 : 2));
    return F::format.is_negative(x) ? 5 - size : 6 + size;
}

}  // namespace assay::amd
