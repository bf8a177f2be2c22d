// Hopper has no video unit: the compiler expands these into ordinary integer instructions. The expansions of
// the scalar ones depart from the manual in several ways, marked below, and the model follows the expansions.

#include <algorithm>
#include <array>

#include "model/semantics/relation.hpp"
#include "model/semantics/semantics.hpp"
#include "number/lane_float.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

using Number = int64_t;

/// Some bytes of a register.
struct Part {
    unsigned first = 0;
    unsigned bits = 32;
};

class VideoInstruction {
public:
    explicit VideoInstruction(Recipe& recipe)
        : recipe_(recipe), form_(recipe.form()), is_comparison_(form_.opcode.starts_with("vset")) {
        const char last = form_.opcode.back();
        elements_ = last == '2' || last == '4' ? last - '0' : 1;
        operation_ = form_.opcode.substr(1, form_.opcode.size() - (elements_ == 1 ? 1 : 2));
    }

    Word result() {
        if (elements_ > 1) {
            return simd();
        }
        return operation_ == "mad" ? multiply_add() : scalar();
    }

private:
    /// Operand 0 is the result, which a comparison has no type for.
    [[nodiscard]] bool is_signed(size_t operand) const {
        if (is_comparison_) {
            return operand > 0 && form_.type(operand - 1) == ValueType::s32;
        }
        return form_.type(operand) == ValueType::s32;
    }

    [[nodiscard]] const std::string& selector(size_t operand) const { return recipe_.operand(operand).front().name; }

    [[noreturn]] void refuse_selector(size_t operand) const {
        bad_input("{} is not a selector for operand {} of {}; see the PTX manual", in_quotes("." + selector(operand)),
                  operand + 1, form_.name);
    }

    [[nodiscard]] Part scalar_part(size_t operand) const {
        const std::string& text = selector(operand);
        const unsigned bits = text.starts_with('b') ? 8 : (text.starts_with('h') ? 16 : 0);
        if (!text.empty() && (text.size() != 2 || bits == 0 || text[1] < '0' || (text[1] - '0') * bits >= 32)) {
            refuse_selector(operand);
        }
        return text.empty() ? Part{} : Part{(text[1] - '0') * bits, bits};
    }

    Wide number(Word source, Part part, bool as_signed) {
        const auto extend = [part, kept = low_bits(part.bits), sign = as_signed ? uint64_t{1} << (part.bits - 1) : 0](
                                uint32_t x) { return ((x >> part.first & kept) ^ sign) - sign; };
        return recipe_.map(extend, source);
    }

    Wide scalar_source(size_t operand) {
        return number(recipe_.read(operand), scalar_part(operand), is_signed(operand));
    }

    template <typename Function>
    Wide on_numbers(Function function, Wide a, Wide b) {
        return recipe_.map(
            [function](uint64_t x, uint64_t y) {
                return static_cast<uint64_t>(function(static_cast<Number>(x), static_cast<Number>(y)));
            },
            a, b);
    }

    Wide apply(std::string_view operation, Wide a, Wide b) {
        if (operation == "add") {
            return recipe_.map(std::plus<uint64_t>(), a, b);
        }
        if (operation == "sub") {
            return on_numbers(std::minus(), a, b);
        }
        if (operation == "absdiff") {
            return on_numbers([](Number x, Number y) { return std::abs(x - y); }, a, b);
        }
        if (operation == "avrg") {
            return on_numbers([](Number x, Number y) { return (x + y + (x + y >= 0 ? 1 : 0)) >> 1; }, a, b);
        }
        if (operation == "min" || operation == "max") {
            return on_numbers([order = Number{operation == "max" ? -1 : 0}](
                                  Number x, Number y) { return std::min(x ^ order, y ^ order) ^ order; },
                              a, b);
        }
        if (operation == "set") {
            return on_numbers(
                [accepted = accepted_relations(form_)](Number x, Number y) { return (relation(x, y) & accepted) != 0; },
                a, b);
        }
        const auto shift = [kept = Number{form_.has("wrap") ? 31 : -1}, is_left = operation == "shl"](Number x,
                                                                                                      Number y) {
            const Number amount = std::min<Number>(y & kept, 32);
            return is_left ? x << amount : x >> amount;
        };
        return on_numbers(shift, a, b);
    }

    Wide saturate_if_asked(Wide x, unsigned bits, bool as_signed) {
        if (!form_.has("sat")) {
            return x;
        }
        const auto highest = static_cast<Number>(low_bits(as_signed ? bits - 1 : bits));
        const Number lowest = as_signed ? -highest - 1 : 0;
        return recipe_.map(
            [=](uint64_t a) { return static_cast<uint64_t>(std::clamp(static_cast<Number>(a), lowest, highest)); }, x);
    }

    Word merge(Word into, Wide x, Part part) {
        const auto insert = [part, place = static_cast<uint32_t>(low_bits(part.bits) << part.first)](uint32_t rest,
                                                                                                     uint64_t a) {
            return (rest & ~place) | (static_cast<uint32_t>(a) << part.first & place);
        };
        return recipe_.map(insert, into, x);
    }

    Wide low_word_extended(Wide x, bool as_signed) { return number(recipe_.resize<uint32_t>(x), {}, as_signed); }

    [[nodiscard]] bool is_shift() const { return operation_.starts_with("sh"); }

    Wide saturate_scalar(Wide x, Part target) {
        if (is_shift()) {
            // Departure: the limits are a word's, whatever the selector.
            const Wide kept = recipe_.map([](uint64_t a) { return static_cast<uint64_t>(sign_extend(a, 34)); }, x);
            return low_word_extended(saturate_if_asked(kept, 32, is_signed(0)), true);
        }
        if (target.bits == 32) {
            // Departure: an unsigned word has no upper limit.
            return is_signed(0) ? saturate_if_asked(x, 32, true)
                                : recipe_.map([](uint64_t a) { return a & ~sign_mask(a); }, x);
        }
        // Departure: a negative value goes to the upper limit too.
        return recipe_.map(
            [highest = low_bits(target.bits - (is_signed(0) ? 1 : 0))](uint64_t a) { return std::min(a, highest); }, x);
    }

    /// Departure: a sum is first cut to a signed word, and an unsigned comparison takes a negative value for a huge
    /// one.
    Word second_operation(std::string_view operation, Wide x) {
        const bool as_signed = is_signed(is_comparison_ ? 1 : 0);
        if (operation_ == "add" || operation_ == "sub") {
            x = low_word_extended(x, true);
        }
        Wide c = number(recipe_.read(3), {}, as_signed);
        if (!as_signed && operation != "add") {
            const auto to_signed_order = [](uint64_t a) { return a ^ (uint64_t{1} << 63); };
            x = recipe_.map(to_signed_order, x);
            c = recipe_.map(to_signed_order, c);
        }
        return recipe_.resize<uint32_t>(apply(operation, x, c));
    }

    Word scalar() {
        const Part target = scalar_part(0);
        const std::string_view second = form_.which({"add", "min", "max"});
        if ((!second.empty() && target.bits < 32) ||
            (recipe_.operands() == 4) != (!second.empty() || target.bits < 32)) {
            bad_input(
                "{} takes a fourth operand with either a second operation or a selector on its result, and not "
                "otherwise",
                form_.name);
        }
        Wide x = apply(operation_, scalar_source(1), scalar_source(2));
        x = form_.has("sat") ? saturate_scalar(x, target) : x;
        if (!second.empty()) {
            return second_operation(second, x);
        }
        if (target.bits == 16 && target.first == 16) {
            // Departure: .h1 takes the value's high half, not its low one.
            x = recipe_.map([](uint64_t a) { return a >> 16; }, x);
        }
        return target.bits < 32 ? merge(recipe_.read(3), x, target) : recipe_.resize<uint32_t>(x);
    }

    /// Departure: whole-word operands are signed whatever their types.
    Word multiply_add() {
        const auto is_negated = [this](size_t operand) { return recipe_.operand(operand).front().negated; };
        const bool negates_product = is_negated(1) != is_negated(2);
        const bool negates_addend = is_negated(3);
        if ((negates_product && negates_addend) ||
            (form_.has("po") && (is_negated(1) || is_negated(2) || negates_addend))) {
            bad_input("{} can negate its product or its addend but not both, and neither with .po", form_.name);
        }
        const bool as_signed = is_signed(1) || is_signed(2) || negates_product || negates_addend;
        const auto each = [product_sign = uint64_t{0} - negates_product, addend_sign = uint64_t{0} - negates_addend,
                           plus_one = uint64_t{negates_product || negates_addend || form_.has("po")},
                           shift = form_.has("shr7") ? 7U : (form_.has("shr15") ? 15U : 0U),
                           may_be_negative = uint64_t{0} - as_signed](uint64_t a, uint64_t b, uint64_t c) {
            const uint64_t total = (a * b ^ product_sign) + (c ^ addend_sign) + plus_one;
            const uint64_t fill = sign_mask(total) & may_be_negative;
            return ((total ^ fill) >> shift) ^ fill;
        };
        const Wide total = recipe_.map(each, low_word_extended(scalar_source(1), true),
                                       low_word_extended(scalar_source(2), true), number(recipe_.read(3), {}, true));
        return recipe_.resize<uint32_t>(saturate_if_asked(total, 32, as_signed));
    }

    /// The digits of a selector such as .b7654, lowest element first.
    [[nodiscard]] std::vector<unsigned> digits(size_t operand) const {
        const std::string& text = selector(operand);
        std::vector<unsigned> result;
        for (unsigned element = 0; text.empty() && element < elements_; ++element) {
            result.push_back(element + (operand == 2 ? elements_ : 0));
        }
        for (size_t index = text.size(); index > 1; --index) {
            result.push_back(text[index - 1] - '0');
        }
        const bool is_well_formed =
            operand == 0 ? std::ranges::is_sorted(result, std::less_equal()) : result.size() == elements_;
        if (!is_well_formed || result.empty() || std::ranges::max(result) >= (operand == 0 ? 1 : 2) * elements_ ||
            (!text.empty() && text.front() != (elements_ == 2 ? 'h' : 'b'))) {
            refuse_selector(operand);
        }
        return result;
    }

    Word simd() {
        const unsigned bits = 32 / elements_;
        const std::array sources = {recipe_.read(1), recipe_.read(2)};
        const auto source = [&](size_t operand, unsigned element) {
            const unsigned chosen = digits(operand)[element];
            return number(sources[chosen / elements_], {chosen % elements_ * bits, bits}, is_signed(operand));
        };
        Word result = recipe_.read(3);
        for (const unsigned element : digits(0)) {
            const Wide value =
                saturate_if_asked(apply(operation_, source(1, element), source(2, element)), bits, is_signed(0));
            result = form_.has("add")
                         ? recipe_.map([](uint32_t sum, uint64_t x) { return sum + static_cast<uint32_t>(x); }, result,
                                       value)
                         : merge(result, value, {element * bits, bits});
        }
        return result;
    }

    Recipe& recipe_;
    const ptx::Form& form_;
    bool is_comparison_;
    unsigned elements_;
    std::string operation_;
};

}  // namespace

void define_video(Recipe& recipe) {
    recipe.write(0, VideoInstruction(recipe).result());
}

}  // namespace assay::model
