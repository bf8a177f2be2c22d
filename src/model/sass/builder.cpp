#include "model/sass/builder.hpp"

#include "number/operations/float_variants.hpp"
#include "support/fail.hpp"

namespace assay::model::sm90 {

void lacks(std::string_view what) {
    unsupported("the model lacks {}; run it on a GPU", what);
}

op::FloatMode Builder::float_mode() const {
    return {choose<Rounding>({{"RM", Rounding::down},
                              {"FLOOR", Rounding::down},
                              {"RP", Rounding::up},
                              {"CEIL", Rounding::up},
                              {"RZ", Rounding::toward_zero},
                              {"TRUNC", Rounding::toward_zero}},
                             Rounding::nearest_even),
            has("FTZ") || has("FMZ"),
            choose<op::Clamp>({{"SAT", op::Clamp::zero_to_one}, {"RELU", op::Clamp::not_negative}}, op::Clamp::none)};
}

void Builder::require_run(const Operand& first, unsigned count) const {
    constexpr unsigned widest_alignment = 4;
    if (first.is_fixed() || (first.kind != Operand::Kind::reg && first.kind != Operand::Kind::uniform)) {
        return;
    }
    const unsigned limit = first.kind == Operand::Kind::reg ? registers.code.registers : sass::zero_uniform_register;
    if (first.number + count > limit) {
        fail(Status::illegal_instruction, "it names a register beyond the {} that the kernel has", limit);
    }
    if (const unsigned alignment = std::min(count & (0 - count), widest_alignment); first.number % alignment != 0) {
        fail(Status::illegal_instruction, "an operand of {} registers must start at a multiple of {}", count,
             alignment);
    }
}

WordTerm Builder::raw(const Operand& source, unsigned part) {
    if (source.kind == Operand::Kind::immediate) {
        return constant(static_cast<uint64_t>(source.value) >> 32 * part);
    }
    if (source.kind == Operand::Kind::constant) {
        if (source.value % sizeof(uint32_t) != 0) {
            fail(Status::misaligned_address, "the offset of its constant is no multiple of 4");
        }
        return read_slot(
            registers.constant(source.bank, static_cast<uint16_t>(source.value) + part * sizeof(uint32_t)));
    }
    if (const std::optional<Word> word = destination(source, part)) {
        return read_slot(*word);
    }
    return constant(source.is_predicate() ? 1 : 0);
}

WordTerm Builder::read(const Operand& source) {
    if (source.is_predicate() && source.is_fixed()) {
        return constant(source.is_inverted ? 0 : 1);
    }
    const WordTerm bits = raw(source);
    if (source.is_inverted) {
        return source.is_predicate() ? op::is_zero(bits) : op::invert(bits);
    }
    return source.is_negated ? op::negate(bits) : bits;
}

WordTerm Builder::read_f32(size_t number) {
    const Operand& source = operand(number);
    return source.is_fixed() ? constant(source.is_negated ? f32_format.sign_bit() : 0)
                             : op::with_sign_bit(f32_format, source.is_absolute, source.is_negated, raw(number));
}

WideTerm Builder::raw_pair(const Operand& source) {
    const std::vector<WordTerm> words = raw_run(source, 2);
    return op::join(words[0], words[1]);
}

WideTerm Builder::raw_long(size_t number) {
    const Operand& source = operand(number);
    return source.kind == Operand::Kind::immediate ? constant<uint64_t>(static_cast<uint64_t>(source.value) << 32)
                                                   : raw_pair(source);
}

std::vector<WordTerm> Builder::raw_run(const Operand& first, unsigned count) {
    require_run(first, count);
    std::vector<WordTerm> words;
    for (unsigned part = 0; part < count; ++part) {
        words.push_back(raw(first, part));
    }
    return words;
}

std::optional<Word> Builder::destination(const Operand& target, unsigned part) {
    if (target.is_fixed()) {
        return std::nullopt;
    }
    require_run({.kind = target.kind, .number = target.number}, 1);
    return registers.named(target.kind, target.number + part);
}

void Builder::write(const Operand& target, WordTerm value, unsigned part) {
    if (const std::optional<Word> word = destination(target, part)) {
        write_slot(*word, value);
    }
}

void Builder::write(size_t number, WideTerm value) {
    write_run(number, {op::resize<uint32_t>(value), op::high_word(value)});
}

void Builder::write_run(size_t number, const std::vector<WordTerm>& values) {
    require_run(operand(number), values.size());
    for (unsigned part = 0; part < values.size(); ++part) {
        write(operand(number), values[part], part);
    }
}

void Builder::require(const Operand& predicate) {
    if (predicate.is_fixed() && !predicate.is_inverted) {
        return;
    }
    auto earlier = std::move(step().guard);
    guard(raw(predicate), predicate.is_inverted);
    if (earlier) {
        step().guard = [first = std::move(earlier), second = std::move(step().guard)](Batch& batch, LaneMask& mask) {
            first(batch, mask);
            second(batch, mask);
        };
    }
}

}  // namespace assay::model::sm90
