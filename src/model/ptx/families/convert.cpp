#include <string>
#include <vector>

#include "model/ptx/families/families.hpp"
#include "number/operations/conversions.hpp"

namespace assay::model {
namespace {

class Conversion {
public:
    explicit Conversion(Recipe& recipe) : recipe_(recipe) {}

    void define() {
        const bool from_float = info(from_).kind == ValueKind::floating;
        if (info(to_).kind == ValueKind::floating) {
            return from_float ? between_floats() : from_integer();
        }
        const auto range = op::IntegerFormat::of(to_);
        with_lane_type(info(from_).bits == 64 ? from_ : to_, [&]<typename Bits>(Bits) {
            if (from_ == ValueType::f64) {
                recipe_.write(0, op::float_to_integer<uint64_t>(range, mode_.rounding, recipe_.read<uint64_t>(1)));
            } else if (from_float) {
                recipe_.write(0, op::float_to_integer<Bits>(range, mode_.rounding, as_f32(recipe_.read(1))));
            } else {
                const Term<Bits> x = recipe_.read_extended<Bits>(1);
                recipe_.write(0, form_.has("sat") ? op::saturate(from_signed_, range, x) : x);
            }
        });
    }

private:
    /// .ftz applies to f32 and bf16 operands only, and the compiler drops it where the result is f16.
    [[nodiscard]] WordTerm as_f32(WordTerm x) const {
        return op::flush_if(mode_.flushes && to_ != ValueType::f16, f32_format, op::widen(float_format(from_), x));
    }

    template <typename Bits>
    [[nodiscard]] Term<Bits> round_if_whole(Term<Bits> x) const {
        return form_.which({"rni", "rzi", "rmi", "rpi"}).empty() ? x : op::round_to_whole(mode_.rounding, x);
    }

    void from_integer() {
        const FloatFormat format = float_format(to_);
        if (info(from_).bits == 64) {
            recipe_.write(0, op::long_integer_to_float(from_signed_, format, mode_, recipe_.read<uint64_t>(1)));
        } else if (to_ == ValueType::f64) {
            recipe_.write(0, op::integer_to_f64(from_signed_, mode_, recipe_.read_extended(1)));
        } else {
            recipe_.write(0, op::integer_to_float(from_signed_, format, mode_, recipe_.read_extended(1)));
        }
    }

    WideTerm to_f64() {
        if (from_ == ValueType::f64) {
            return round_if_whole(recipe_.read<uint64_t>(1));
        }
        const WordTerm x = as_f32(recipe_.read(1));
        return op::f32_to_f64(mode_.flushes ? op::with_canonical_nan(x) : x);
    }

    /// One element, from any format up to f32 to another.
    [[nodiscard]] WordTerm through_f32(WordTerm source) const {
        const WordTerm x = round_if_whole(as_f32(source));
        const FloatFormat format = float_format(to_);
        if (to_ == ValueType::tf32) {
            return op::to_tf32(mode_, form_.has("satfinite"), x);
        }
        if (to_ != ValueType::f32) {
            return op::apply_clamp(mode_.clamp, format, op::narrow(format, mode_.rounding, x, form_.has("satfinite")));
        }
        const bool is_plain_move = from_ != ValueType::f16 && !mode_.flushes;
        return op::apply_clamp(mode_.clamp, format, is_plain_move ? x : op::with_canonical_nan(x));
    }

    void between_floats() {
        if (to_ == ValueType::f64) {
            return recipe_.write(0, op::apply_clamp(mode_.clamp, f64_format, to_f64()));
        }
        if (from_ == ValueType::f64) {
            return recipe_.write(0, op::from_f64(float_format(to_), mode_, recipe_.read<uint64_t>(1)));
        }
        std::vector<WordTerm> elements;
        for (size_t index = recipe_.operands() - 1; index > 0; --index) {
            const WordTerm source = recipe_.read(index);
            const unsigned bits = info(from_).element_bits();
            for (unsigned first = 0; first < info(from_).bits; first += bits) {
                elements.push_back(through_f32(info(from_).elements == 1 ? source : op::extract(source, first, bits)));
            }
        }
        recipe_.write(0, op::pack(elements, info(to_).element_bits()));
    }

    Recipe& recipe_;
    const ptx::Form& form_ = recipe_.form();
    ValueType to_ = form_.type(0);
    ValueType from_ = form_.type(1);
    op::FloatMode mode_ = float_mode_of(form_);
    bool from_signed_ = info(from_).kind == ValueKind::signed_integer;
};

WordTerm saturate_and_pack(Recipe& recipe) {
    const std::string& type = recipe.form().types[0];
    const op::IntegerFormat range{ptx::type_bits(type), type.starts_with('s')};
    std::vector<WordTerm> elements = {op::saturate(true, range, recipe.read(2)),
                                      op::saturate(true, range, recipe.read(1))};
    if (recipe.operands() == 4) {
        elements.push_back(recipe.read(3));
    }
    return op::pack(elements, range.bits);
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
