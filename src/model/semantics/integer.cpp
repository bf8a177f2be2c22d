// Operands are extended to the lanes' width by their signedness, and results are cut when they are written.

#include <algorithm>

#include "model/semantics/semantics.hpp"

namespace assay::model {
namespace {

template <typename Bits>
class IntegerInstruction {
public:
    explicit IntegerInstruction(Recipe& recipe)
        : recipe_(recipe),
          form_(recipe.form()),
          type_(info(form_.type())),
          sign_(type_.kind == ValueKind::signed_integer ? top_bit : 0) {}

    Lanes<Bits> result() {
        const std::string& opcode = form_.opcode;
        if (opcode == "abs" || opcode == "neg") {
            const auto change = [always = opcode == "neg" ? top_bit : 0](Bits a) {
                return (a | always) >= top_bit ? 0 - a : a;
            };
            return recipe_.map(change, source(1));
        }
        if (opcode.starts_with("mul")) {
            return product();
        }
        if (opcode.starts_with("mad")) {
            return sum(product(), source(3));
        }
        if (opcode == "div" || opcode == "rem") {
            return divide();
        }
        if (opcode == "sad") {
            const auto sum_distance = [sign = sign_](Bits a, Bits b, Bits c) {
                return c + ((a ^ sign) < (b ^ sign) ? b - a : a - b);
            };
            return recipe_.map(sum_distance, source(1), source(2), source(3));
        }
        const auto each = [&](Lanes<Bits> a, Lanes<Bits> b) {
            return opcode == "min" || opcode == "max" ? extreme(a, b) : sum(a, b);
        };
        if constexpr (is_wide) {
            return each(source(1), source(2));
        } else {
            return recipe_.by_element(form_.type(), each, source(1), source(2));
        }
    }

private:
    static constexpr bool is_wide = sizeof(Bits) == sizeof(uint64_t);
    static constexpr unsigned width = 8 * sizeof(Bits);
    static constexpr Bits top_bit = Bits{1} << (width - 1);

    Lanes<Bits> source(size_t index) { return recipe_.read_extended<Bits>(index); }

    /// A subtraction adds the complement and a carry of 1, so the flag holds "no borrow", as on the chip.
    Lanes<Bits> sum(Lanes<Bits> a, Lanes<Bits> b) {
        const Bits flipped = form_.opcode.starts_with("sub") ? ~Bits{0} : 0;
        if (form_.has("sat")) {
            const auto saturating = [flipped](Bits x, Bits y) {
                const Bits wrapped = x + (y ^ flipped) - flipped;
                const bool overflows = (~(x ^ y ^ flipped) & (x ^ wrapped)) >= top_bit;
                return overflows ? top_bit - 1 + (x >> (width - 1)) : wrapped;
            };
            return recipe_.map(saturating, a, b);
        }
        const bool takes_carry = form_.opcode.ends_with('c');
        const Word carry =
            takes_carry ? recipe_.read_slot(recipe_.storage().carry_flag()) : recipe_.constant(flipped & 1);
        const Lanes<Bits> total =
            recipe_.map([flipped](Bits x, Bits y, uint32_t c) { return x + (y ^ flipped) + c; }, a, b, carry);
        if (form_.has("cc")) {
            const auto carry_out = [flipped](Bits x, Bits y, Bits z) {
                return static_cast<uint32_t>(((x & (y ^ flipped)) | ((x | (y ^ flipped)) & ~z)) >> (width - 1));
            };
            recipe_.write_slot(recipe_.storage().carry_flag(), recipe_.map(carry_out, a, b, total));
        }
        return total;
    }

    Lanes<Bits> product() {
        Lanes<Bits> a = source(1);
        Lanes<Bits> b = source(2);
        unsigned dropped_bits = form_.has("hi") ? type_.bits : 0;
        if constexpr (!is_wide) {
            if (form_.opcode.ends_with("24")) {
                a = recipe_.extract(a, 0, 24, sign_ != 0);
                b = recipe_.extract(b, 0, 24, sign_ != 0);
                dropped_bits /= 2;
            }
        }
        if (dropped_bits == 0 || type_.bits == 16) {
            return recipe_.map([dropped_bits](Bits x, Bits y) { return x * y >> dropped_bits; }, a, b);
        }
        using Long = std::conditional_t<is_wide, uint128, uint64_t>;
        const auto upper = [dropped_bits, sign = Long{sign_}](Bits x, Bits y) {
            return static_cast<Bits>(((x ^ sign) - sign) * ((y ^ sign) - sign) >> dropped_bits);
        };
        return recipe_.map(upper, a, b);
    }

    /// Division by zero sets every bit: that is what the compiler's expansion does.
    Lanes<Bits> divide() {
        const auto each = [sign = sign_, wants_rest = form_.opcode == "rem" ? ~Bits{0} : 0](Bits a, Bits b) {
            const Bits a_negative = (a & sign) != 0 ? ~Bits{0} : 0;
            const Bits b_negative = (b & sign) != 0 ? ~Bits{0} : 0;
            const Bits dividend = (a ^ a_negative) - a_negative;
            const Bits divisor = std::max<Bits>((b ^ b_negative) - b_negative, 1);
            const Bits quotient = (dividend / divisor ^ a_negative ^ b_negative) - (a_negative ^ b_negative);
            return b == 0 ? ~Bits{0} : ((a - quotient * b) & wants_rest) | (quotient & ~wants_rest);
        };
        return recipe_.map(each, source(1), source(2));
    }

    Lanes<Bits> extreme(Lanes<Bits> a, Lanes<Bits> b) {
        const Bits order = form_.opcode == "max" ? ~sign_ : sign_;
        const auto choose = [order, dropped_sign = form_.has("relu") ? top_bit : 0](Bits x, Bits y) {
            const Bits chosen = std::min(x ^ order, y ^ order) ^ order;
            return (chosen & dropped_sign) != 0 ? 0 : chosen;
        };
        return recipe_.map(choose, a, b);
    }

    Recipe& recipe_;
    const ptx::Form& form_;
    const TypeInfo& type_;
    Bits sign_;  // The top bit for a signed type, else 0.
};

Word dot_product(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    const unsigned terms = form.opcode == "dp4a" ? 4 : 2;
    const unsigned first_byte = form.has("hi") ? 2 : 0;
    const Word a = recipe.read(1);
    const Word b = recipe.read(2);
    Word sum = recipe.read(3);
    for (unsigned term = 0; term < terms; ++term) {
        const Word x = recipe.extract(a, term * 32 / terms, 32 / terms, form.type(0) == ValueType::s32);
        const Word y = recipe.extract(b, (first_byte + term) * 8, 8, form.type(1) == ValueType::s32);
        sum = recipe.map([](uint32_t left, uint32_t right, uint32_t rest) { return left * right + rest; }, x, y, sum);
    }
    return sum;
}

}  // namespace

void define_integer(Recipe& recipe) {
    if (recipe.form().opcode.starts_with("dp")) {
        recipe.write(0, dot_product(recipe));
        return;
    }
    with_lane_type(recipe.operand(0).front().type,
                   [&]<typename Bits>(Bits) { recipe.write(0, IntegerInstruction<Bits>(recipe).result()); });
}

}  // namespace assay::model
