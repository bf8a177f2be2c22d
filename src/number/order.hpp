#pragma once

#include <cstdint>

#include "assay/value_type.hpp"
#include "support/bits.hpp"

namespace assay {

/// Numbers the values of an unpacked type from 0 by rising value. For floats -0 comes just before +0, and the NaNs
/// lie outside the infinities.
class ValueOrder {
public:
    explicit ValueOrder(ValueType type)
        : sign_(is_signed(type) ? uint64_t{1} << (info(type).bits - 1) : 0),
          flipped_when_negative_(info(type).kind == ValueKind::floating ? sign_ - 1 : 0) {}

    [[nodiscard]] uint64_t rank(uint64_t bits) const { return flip(bits) ^ sign_; }
    [[nodiscard]] uint64_t bits(uint64_t rank) const { return flip(rank ^ sign_); }

    [[nodiscard]] uint64_t sign() const { return sign_; }
    [[nodiscard]] uint64_t flipped_when_negative() const { return flipped_when_negative_; }

private:
    static bool is_signed(ValueType type) {
        return info(type).kind == ValueKind::floating || info(type).kind == ValueKind::signed_integer;
    }

    [[nodiscard]] uint64_t flip(uint64_t value) const {
        return (value & sign_) != 0 ? value ^ flipped_when_negative_ : value;
    }

    uint64_t sign_;
    uint64_t flipped_when_negative_;
};

}  // namespace assay
