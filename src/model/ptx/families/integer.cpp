#include <string>

#include "model/ptx/families/families.hpp"

namespace assay::model {
namespace {

template <typename Bits>
class IntegerInstruction {
public:
    explicit IntegerInstruction(Recipe& recipe) : recipe_(recipe) {}

    Term<Bits> result() {
        const std::string& opcode = form_.opcode;
        if (opcode == "abs" || opcode == "neg") {
            return opcode == "abs" ? op::magnitude(source(1)) : op::negate(source(1));
        }
        if (opcode.starts_with("mul")) {
            return product();
        }
        if (opcode.starts_with("mad")) {
            return sum(product(), source(3));
        }
        if (opcode == "div" || opcode == "rem") {
            return op::divide(format_, opcode == "div" ? op::Division::quotient : op::Division::remainder, source(1),
                              source(2));
        }
        if (opcode == "sad") {
            return op::add_distance(format_, source(1), source(2), source(3));
        }
        const auto on_elements = [&](Term<Bits> a, Term<Bits> b) {
            const op::Extreme which = opcode == "min" ? op::Extreme::least : op::Extreme::greatest;
            return opcode == "min" || opcode == "max" ? op::extreme(format_, which, form_.has("relu"), a, b)
                                                      : sum(a, b);
        };
        return op::by_element(form_.type(), on_elements, source(1), source(2));
    }

private:
    Term<Bits> source(size_t index) { return recipe_.read_extended<Bits>(index); }

    Term<Bits> sum(Term<Bits> a, Term<Bits> b) {
        const op::Sum kind = form_.opcode.starts_with("sub") ? op::Sum::subtract : op::Sum::add;
        if (form_.has("sat")) {
            return op::saturating_sum(kind, a, b);
        }
        const bool takes_carry = form_.opcode.ends_with('c');
        const WordTerm carry =
            takes_carry ? recipe_.read_slot(recipe_.storage().carry_flag()) : recipe_.constant(op::no_carry(kind));
        const Term<Bits> total = op::sum_with_carry(kind, a, b, carry);
        if (form_.has("cc")) {
            recipe_.write_slot(recipe_.storage().carry_flag(), op::carry_out(kind, a, b, total));
        }
        return total;
    }

    Term<Bits> product() {
        if (form_.opcode.ends_with("24")) {
            const auto factor = [&](size_t index) { return op::extract(source(index), 0, 24, format_.is_signed); };
            return op::multiply(format_, form_.has("hi") ? 16 : 0, factor(1), factor(2));
        }
        return op::multiply(format_, form_.has("hi") ? format_.bits : 0, source(1), source(2));
    }

    Recipe& recipe_;
    const ptx::Form& form_ = recipe_.form();
    op::IntegerFormat format_ = op::IntegerFormat::of(form_.type());
};

}  // namespace

void define_integer(Recipe& recipe) {
    const ptx::Form& form = recipe.form();
    if (form.opcode.starts_with("dp")) {
        const op::IntegerFormat of_a{form.opcode == "dp4a" ? 8U : 16U, form.type(0) == ValueType::s32};
        const op::IntegerFormat of_b{8, form.type(1) == ValueType::s32};
        return recipe.write(
            0, op::dot_product(of_a, of_b, form.has("hi") ? 2 : 0, recipe.read(1), recipe.read(2), recipe.read(3)));
    }
    with_lane_type(recipe.operand(0).front().type,
                   [&]<typename Bits>(Bits) { recipe.write(0, IntegerInstruction<Bits>(recipe).result()); });
}

}  // namespace assay::model
