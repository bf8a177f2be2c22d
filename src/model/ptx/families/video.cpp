#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/ptx/families/families.hpp"
#include "number/operations/subwords.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

class VideoInstruction {
public:
    explicit VideoInstruction(Recipe& recipe) : recipe_(recipe), form_(recipe.form()) {
        const char last = form_.opcode.back();
        elements_ = last == '2' || last == '4' ? last - '0' : 1;
        operation_ = form_.opcode.substr(1, form_.opcode.size() - (elements_ == 1 ? 1 : 2));
    }

    WordTerm result() {
        if (elements_ > 1) {
            return packed();
        }
        return operation_ == "mad" ? multiply_add() : single();
    }

private:
    using Kind = op::SubwordMode::Kind;

    static Kind kind_named(std::string_view name) {
        return meaning_of<Kind>(name, {{"add", Kind::add},
                                       {"sub", Kind::subtract},
                                       {"absdiff", Kind::distance},
                                       {"avrg", Kind::average},
                                       {"min", Kind::least},
                                       {"max", Kind::greatest},
                                       {"set", Kind::compare},
                                       {"shl", Kind::shift_left},
                                       {"shr", Kind::shift_right}});
    }

    [[nodiscard]] op::SubwordMode mode() const {
        return {kind_named(operation_), relations_of(form_), form_.has("wrap"), form_.has("sat")};
    }

    /// Operand 0 is the result, which a comparison has no type for.
    [[nodiscard]] bool is_signed(size_t operand) const {
        if (operation_ == "set") {
            return operand > 0 && form_.type(operand - 1) == ValueType::s32;
        }
        return form_.type(operand) == ValueType::s32;
    }

    [[nodiscard]] const std::string& selector(size_t operand) const { return recipe_.operand(operand).front().name; }

    [[noreturn]] void refuse_selector(size_t operand) const {
        bad_input("{} is not a selector for operand {} of {}; see the PTX manual", in_quotes("." + selector(operand)),
                  operand + 1, form_.name);
    }

    [[nodiscard]] op::Subword selected_part(size_t operand) const {
        const std::string& text = selector(operand);
        if (text.empty()) {
            return {0, 32, is_signed(operand)};
        }
        const unsigned bits = text.starts_with('b') ? 8 : (text.starts_with('h') ? 16 : 0);
        if (text.size() != 2 || bits == 0 || text[1] < '0' || (text[1] - '0') * bits >= 32) {
            refuse_selector(operand);
        }
        return {(text[1] - '0') * bits, bits, is_signed(operand)};
    }

    WideTerm source(size_t operand) { return op::subword_of(selected_part(operand), recipe_.read(operand)); }

    WordTerm single() {
        const op::Subword target = selected_part(0);
        const std::string_view second = form_.which({"add", "min", "max"});
        if ((!second.empty() && target.bits < 32) ||
            (recipe_.operands() == 4) != (!second.empty() || target.bits < 32)) {
            bad_input(
                "{} takes a fourth operand with either a second operation or a selector on its result, and not "
                "otherwise",
                form_.name);
        }
        const WideTerm a = source(1);
        const WideTerm value = op::single_result(mode(), {target.bits, target.is_signed}, a, source(2));
        if (!second.empty()) {
            return op::second_operation(mode().kind, kind_named(second), is_signed(operation_ == "set" ? 1 : 0), value,
                                        recipe_.read(3));
        }
        return target.bits < 32 ? op::merge_single_result(target, recipe_.read(3), value) : op::resize<uint32_t>(value);
    }

    WordTerm multiply_add() {
        const auto is_negated = [this](size_t operand) { return recipe_.operand(operand).front().negated; };
        const op::SubwordProductMode product{
            .has_signed_factor = is_signed(1) || is_signed(2),
            .negates_product = is_negated(1) != is_negated(2),
            .negates_addend = is_negated(3),
            .adds_one = form_.has("po"),
            .dropped_bits = meaning_of<unsigned>(form_, {{"shr7", 7}, {"shr15", 15}}).value_or(0),
            .saturates = form_.has("sat")};
        if ((product.negates_product && product.negates_addend) ||
            (product.adds_one && (is_negated(1) || is_negated(2) || is_negated(3)))) {
            bad_input("{} can negate its product or its addend but not both, and neither with .po", form_.name);
        }
        const WideTerm a = source(1);
        return op::subword_multiply_add(product, a, source(2), recipe_.read(3));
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

    WordTerm packed() {
        const unsigned bits = 32 / elements_;
        const std::array words = {recipe_.read(1), recipe_.read(2)};
        const auto element_of = [&](size_t operand, unsigned element) {
            const unsigned chosen = digits(operand)[element];
            return op::subword_of({chosen % elements_ * bits, bits, is_signed(operand)}, words[chosen / elements_]);
        };
        WordTerm result = recipe_.read(3);
        for (const unsigned element : digits(0)) {
            const WideTerm value =
                op::packed_result(mode(), {bits, is_signed(0)}, element_of(1, element), element_of(2, element));
            result = form_.has("add") ? op::accumulate(result, value)
                                      : op::merge_subword({element * bits, bits}, result, value);
        }
        return result;
    }

    Recipe& recipe_;
    const ptx::Form& form_;
    unsigned elements_;
    std::string operation_;
};

}  // namespace

void define_video(Recipe& recipe) {
    recipe.write(0, VideoInstruction(recipe).result());
}

}  // namespace assay::model
