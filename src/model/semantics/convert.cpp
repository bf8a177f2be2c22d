#include <cmath>

#include "model/semantics/float_steps.hpp"
#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

using enum ValueType;

constexpr FloatMasks<uint32_t> single = host_masks<uint32_t>;

struct IntegerRange {
    uint64_t most_negative;  ///< As a magnitude.
    uint64_t most_positive;

    IntegerRange(unsigned bits, bool is_signed)
        : most_negative(is_signed ? uint64_t{1} << (bits - 1) : 0),
          most_positive(low_bits(is_signed ? bits - 1 : bits)) {}
    explicit IntegerRange(ValueType type)
        : IntegerRange(info(type).bits, info(type).kind == ValueKind::signed_integer) {}
};

/// `x` is extended to the lanes' width, and is signed if `is_signed`.
template <typename Bits>
Lanes<Bits> saturate_integer(Recipe& recipe, Lanes<Bits> x, bool is_signed, IntegerRange range) {
    const auto clamp = [signs = is_signed ? ~Bits{0} : 0, lowest = static_cast<Bits>(range.most_negative),
                        highest = static_cast<Bits>(range.most_positive)](Bits a) {
        return (sign_mask(a) & signs) != 0 ? 0 - std::min<Bits>(0 - a, lowest) : std::min(a, highest);
    };
    return recipe.map(clamp, x);
}

class Conversion {
public:
    explicit Conversion(Recipe& recipe)
        : recipe_(recipe),
          form_(recipe.form()),
          to_(form_.type(0)),
          from_(form_.type(1)),
          rounding_(rounding_of(form_)),
          from_signed_(info(from_).kind == ValueKind::signed_integer) {}

    void define() {
        const bool to_float = info(to_).kind == ValueKind::floating;
        const bool is_wide = info(to_).bits == 64 || info(from_).bits == 64;
        if (info(from_).kind == ValueKind::floating && to_float) {
            return between_floats();
        }
        if (to_float) {
            return from_integer();
        }
        with_lane_type(is_wide ? b64 : b32, [&]<typename Bits>(Bits) {
            if (from_ == f64) {
                recipe_.write(0, to_integer<uint64_t>(recipe_.read<uint64_t>(1)));
            } else if (info(from_).kind == ValueKind::floating) {
                recipe_.write(0, to_integer<Bits>(source_f32(recipe_.read(1))));
            } else {
                const Lanes<Bits> x = recipe_.read_extended<Bits>(1);
                recipe_.write(0, form_.has("sat") ? saturate_integer(recipe_, x, from_signed_, IntegerRange(to_)) : x);
            }
        });
    }

private:
    /// .ftz applies to f32 and bf16 operands only, and the compiler drops it where the result is f16.
    Word source_f32(Word x) {
        const Word wide = widen(recipe_, float_format(from_), x);
        return to_ == f16 ? wide : flush_if_ftz(recipe_, f32_format, wide);
    }

    template <typename Result, typename Bits>
    Lanes<Result> to_integer(Lanes<Bits> x) {
        static constexpr FloatFormat format = host_format<Bits>;
        static constexpr FloatMasks<Bits> masks = host_masks<Bits>;
        static constexpr Bits integer_field =
            format.bias() + format.fraction_bits;  // From here on, an ulp is 1 or more.
        const IntegerRange range(to_);
        const bool nan_is_zero = from_ != f64 && info(to_).bits != 64;
        const auto convert = [rounding = RoundingMasks<Bits>(rounding_),
                              lowest = static_cast<Result>(range.most_negative),
                              highest = static_cast<Result>(range.most_positive),
                              nan = nan_is_zero ? 0 : Result{1} << (info(to_).bits - 1)](Bits a) {
            constexpr Bits result_bits = 8 * sizeof(Result);
            const Bits field = std::max<Bits>(masks.magnitude(a) >> format.fraction_bits, 1);
            const Bits significand = masks.magnitude(a) - ((field - 1) << format.fraction_bits);
            const Bits right = std::min<Bits>(integer_field - std::min(field, integer_field), format.fraction_bits + 2);
            const Result left = std::min(std::max(field, integer_field) - integer_field, result_bits - 1);
            const Result whole = Result{rounding.shift_right(2 * significand, right + 1, sign_mask(a))} << left;
            const Result magnitude = field >= format.bias() + result_bits ? ~Result{0} : whole;
            const Result clamped = a >= masks.sign ? 0 - std::min(magnitude, lowest) : std::min(magnitude, highest);
            return masks.is_nan(a) ? nan : clamped;
        };
        return recipe_.map(convert, x);
    }

    /// Through a signed number, as processors convert those.
    static double exactly(uint32_t a, uint32_t unsigned_offset) {
        return static_cast<double>(static_cast<int32_t>(a - unsigned_offset)) + unsigned_offset;
    }

    void from_integer() {
        const FloatFormat format = float_format(to_);
        const uint32_t offset = from_signed_ ? 0 : single.sign;
        if (info(from_).bits == 64) {
            const auto convert = [format, rounding = rounding_, is_signed = from_signed_](uint64_t a) {
                const bool negative = is_signed && static_cast<int64_t>(a) < 0;
                return round_to_format(format, {negative, negative ? 0 - a : a, 0}, rounding);
            };
            return recipe_.write(0, clamp_result(recipe_, format, recipe_.map(convert, recipe_.read<uint64_t>(1))));
        }
        Word x = recipe_.read_extended(1);
        if (to_ == f64) {
            const auto convert = [offset](uint32_t a) { return as_bits(exactly(a, offset)); };
            return recipe_.write(0, clamp_result(recipe_, format, recipe_.map(convert, x)));
        }
        if (to_ != f32) {
            // A large number's low byte only matters as a sticky bit, and without it the number fits an f32.
            const auto shorten = [lift = from_signed_ ? 1U << 23 : 0](uint32_t a) {
                constexpr uint32_t low_byte = 0xff;
                return a + lift < 1U << 24 ? a : (a | ((a & low_byte) + low_byte)) & ~low_byte;
            };
            x = recipe_.map(shorten, x);
        }
        // Rounding down, the sum in `exactly` would make zero negative.
        const auto convert = [offset](uint32_t a) {
            return as_bits(static_cast<float>(exactly(a, offset))) & (a == 0 ? 0 : UINT32_MAX);
        };
        const Word rounded = recipe_.map_rounded(rounding_, convert, x);
        recipe_.write(
            0, clamp_result(recipe_, format, to_ == f32 ? rounded : narrow(recipe_, format, rounding_, rounded)));
    }

    template <typename Bits>
    Lanes<Bits> round_if_whole(Lanes<Bits> x) {
        if (form_.which({"rni", "rzi", "rmi", "rpi"}).empty()) {
            return x;
        }
        const auto round = [](Bits a) {
            const Bits nan =
                sizeof(Bits) == sizeof(double) ? a | host_masks<Bits>.quiet_bit : host_masks<Bits>.canonical_nan();
            return host_masks<Bits>.is_nan(a) ? nan : as_bits(std::nearbyint(as_float(a)));
        };
        return recipe_.map_rounded(rounding_, round, x);
    }

    Word canonical(Word x) {
        return recipe_.map([](uint32_t a) { return single.canonical(a); }, x);
    }

    /// A NaN keeps its sign and payload, and becomes quiet.
    Wide to_f64() {
        if (from_ == f64) {
            return round_if_whole(recipe_.read<uint64_t>(1));
        }
        const Word x = source_f32(recipe_.read(1));
        const auto extend = [](uint32_t a) {
            constexpr FloatMasks<uint64_t> wide = host_masks<uint64_t>;
            const uint64_t payload = uint64_t{a} << (f64_format.fraction_bits - f32_format.fraction_bits);
            const uint64_t nan = uint64_t{a & single.sign} << 32 | wide.infinity | wide.quiet_bit | payload;
            return single.is_nan(a) ? nan : as_bits(static_cast<double>(as_float(a)));
        };
        return recipe_.map(extend, form_.has("ftz") ? canonical(x) : x);
    }

    /// A NaN keeps its sign and the top of its payload, and becomes quiet.
    Word from_f64() {
        const FloatFormat format = float_format(to_);
        Wide x = recipe_.read<uint64_t>(1);
        const Word rounded = narrow(recipe_, format, rounding_, x);
        const auto keep_nan = [masks = FloatMasks<uint32_t>(format),
                               dropped = f64_format.fraction_bits - format.fraction_bits](uint64_t a, uint32_t number) {
            const uint32_t payload = static_cast<uint32_t>(a >> dropped) & (masks.min_normal - 1);
            const uint32_t nan =
                (static_cast<uint32_t>(sign_mask(a)) & masks.sign) | masks.infinity | masks.quiet_bit | payload;
            return host_masks<uint64_t>.is_nan(a) ? nan : number;
        };
        return flush_if_ftz(recipe_, format, recipe_.map(keep_nan, x, rounded));
    }

    /// The compiler adds half a unit and cuts, so a NaN can become infinite; the other modes have an instruction.
    Word to_tf32(Word x) {
        constexpr uint32_t unit = 1 << tf32_padding_bits;
        if (rounding_ != Rounding::nearest_away) {
            const Word rounded = clamp_result(recipe_, tf32_format, narrow(recipe_, tf32_format, rounding_, x));
            return recipe_.map([](uint32_t a) { return a * unit; }, rounded);
        }
        const auto round = [retreat = form_.has("satfinite") ? unit : 0](uint32_t a) {
            const uint32_t rounded = (single.magnitude(a) < single.infinity ? a + unit / 2 : a) & ~(unit - 1);
            return single.magnitude(rounded) < single.infinity ? rounded : rounded - retreat;
        };
        return recipe_.map(round, x);
    }

    /// One element, from any format up to f32 to another.
    Word through_f32(Word source) {
        const Word x = round_if_whole(source_f32(source));
        const FloatFormat format = float_format(to_);
        if (to_ == tf32) {
            return to_tf32(x);
        }
        if (to_ != f32) {
            return clamp_result(recipe_, format, narrow(recipe_, format, rounding_, x, form_.has("satfinite")));
        }
        const bool is_plain_move = from_ != f16 && !form_.has("ftz");
        return clamp_result(recipe_, format, is_plain_move ? x : canonical(x));
    }

    void between_floats() {
        if (to_ == f64) {
            return recipe_.write(0, clamp_result(recipe_, f64_format, to_f64()));
        }
        if (from_ == f64) {
            return recipe_.write(0, clamp_result(recipe_, float_format(to_), from_f64()));
        }
        std::vector<Word> elements;
        for (size_t index = recipe_.operands() - 1; index > 0; --index) {
            const Word source = recipe_.read(index);
            const unsigned bits = info(from_).element_bits();
            for (unsigned first = 0; first < info(from_).bits; first += bits) {
                elements.push_back(
                    through_f32(info(from_).elements == 1 ? source : recipe_.extract(source, first, bits)));
            }
        }
        recipe_.write(0, recipe_.pack(elements, info(to_).element_bits()));
    }

    Recipe& recipe_;
    const ptx::Form& form_;
    ValueType to_;
    ValueType from_;
    Rounding rounding_;
    bool from_signed_;
};

Word saturate_and_pack(Recipe& recipe) {
    const std::string& type = recipe.form().types[0];
    const IntegerRange range(ptx::type_bits(type), type.starts_with('s'));
    std::vector<Word> elements = {saturate_integer(recipe, recipe.read(2), true, range),
                                  saturate_integer(recipe, recipe.read(1), true, range)};
    if (recipe.operands() == 4) {
        elements.push_back(recipe.read(3));
    }
    return recipe.pack(elements, ptx::type_bits(type));
}

}  // namespace

void define_convert(Recipe& recipe) {
    if (recipe.form().has("pack")) {
        recipe.write(0, saturate_and_pack(recipe));
    } else {
        Conversion(recipe).define();
    }
}

}  // namespace assay::model
