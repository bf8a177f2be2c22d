#include "lang/amdgpu/lanes.hpp"

#include <bit>

#include "number/patterns.hpp"
#include "support/fail.hpp"

namespace assay::amdgpu {
namespace {

// Memory takes its operands from v128 to v131.
constexpr unsigned first_free_vector = body_vector_registers + 4;
constexpr unsigned first_free_scalar = 72;

}  // namespace

Lanes::Lanes(KernelWriter& out) : out_(out), next_scalar_(first_free_scalar) {
    for (unsigned number = 255; number >= first_free_vector; --number) {
        free_.push_back(number);
    }
}

Word Lanes::fresh() {
    if (free_.empty()) {
        unsupported("the snippets have too many inputs and outputs for one kernel; add --path general");
    }
    const unsigned number = free_.back();
    free_.pop_back();
    return Word(std::shared_ptr<const std::string>(new std::string(fmt::format("v{}", number)),
                                                   [this, number](const std::string* name) {
                                                       free_.push_back(number);
                                                       delete name;
                                                   }));
}

Word Lanes::op(std::string_view name, std::initializer_list<Word> sources) {
    // An instruction has room for one constant.
    std::vector<Word> operands;
    bool has_constant = false;
    for (const Word& source : sources) {
        const bool is_constant = !source.text().starts_with('v') && !source.is_zero();
        operands.push_back(is_constant && has_constant ? variable(source) : source);
        has_constant |= is_constant;
    }
    Word result = fresh();
    std::string text = fmt::format("v_{} {}", name, result.text());
    for (const Word& operand : operands) {
        text += ", " + operand.text();
    }
    out_.add("{}", text);
    return result;
}

void Lanes::assign(const Pair& variable, const Pair& value) {
    out_.add("v_mov_b32 {}, {}", variable.low.text(), value.low.text());
    if (!variable.high.is_zero()) {
        out_.add("v_mov_b32 {}, {}", variable.high.text(), value.high.text());
    }
}

Pair Lanes::bits_and(const Pair& a, const Pair& b) {
    const auto half = [&](const Word& x, const Word& y) {
        return x.is_zero() || y.is_zero() ? Word() : op("and_b32", {x, y});
    };
    return {half(a.low, b.low), half(a.high, b.high)};
}

Pair Lanes::bits_xor(const Pair& a, const Pair& b) {
    const auto half = [&](const Word& x, const Word& y) { return y.is_zero() ? x : op("xor_b32", {x, y}); };
    return {half(a.low, b.low), half(a.high, b.high)};
}

Pair Lanes::shift_right(const Pair& a, unsigned count) {
    if (count == 0) {
        return a;
    }
    const Word high = a.high.is_zero() ? Word() : op("lshrrev_b32", {count % 32, a.high});
    return count >= 32 ? Pair(high) : Pair(op("alignbit_b32", {a.high, a.low, count}), high);
}

Pair Lanes::carrying(std::string_view verb, const Pair& a, const Pair& b) {
    const Pair first{in_register(a.low), in_register(a.high)};
    Pair result{fresh(), fresh()};
    out_.add("v_{}_co_u32 {}, {}, {}, {}", verb, result.low.text(), out_.vcc(), first.low.text(), b.low.text());
    out_.settle();
    out_.add("v_{0}_co_ci_u32 {1}, {2}, {3}, {4}, {2}", verb, result.high.text(), out_.vcc(), first.high.text(),
             b.high.text());
    return result;
}

Pair Lanes::product_high(const Pair& a, const Pair& b) {
    const Pair first = add(product(a.high, b.low), op("mul_hi_u32", {a.low, b.low}));
    const Pair second = add(product(a.low, b.high), first.low);
    return add(add(product(a.high, b.high), first.high), second.high);
}

std::pair<Pair, Pair> Lanes::divide(const Pair& a, uint64_t divisor) {
    if (std::has_single_bit(divisor)) {
        return {shift_right(a, std::countr_zero(divisor)), bits_and(a, divisor - 1)};
    }
    // The estimate is right, or one too low.
    const Pair whole(divisor);
    const Pair estimate = product_high(a, UINT64_MAX / divisor);
    Pair taken = product(estimate.low, whole.low);
    taken.high = op("add3_u32", {taken.high, op("mul_lo_u32", {estimate.low, whole.high}),
                                 op("mul_lo_u32", {estimate.high, whole.low})});
    const Pair rest = subtract(a, taken);
    const Word is_right = less(rest, whole);
    return {select_pair(is_right, estimate, add(estimate, 1)), select_pair(is_right, rest, subtract(rest, whole))};
}

Word Lanes::mix(Word x) {
    for (size_t step = 0; step < std::size(mix_shifts); ++step) {
        x = op("xor_b32", {x, op("lshrrev_b32", {mix_shifts[step], x})});
        x = step < std::size(mix_multipliers) ? op("mul_lo_u32", {x, mix_multipliers[step]}) : x;
    }
    return x;
}

Word Lanes::from_vcc() {
    Word result = fresh();
    out_.settle();
    out_.add("v_cndmask_b32_e64 {}, 0, -1, {}", result.text(), out_.vcc());
    return result;
}

Word Lanes::less(const Pair& a, const Pair& b) {
    subtract(a, b);
    return from_vcc();
}

Word Lanes::differ(const Pair& a, const Pair& b) {
    const Pair difference = bits_xor(a, b);
    out_.set_mask_input(op("or_b32", {difference.low, difference.high}).text());
    return from_vcc();
}

Pair Lanes::select_pair(const Word& condition, const Pair& yes, const Pair& no) {
    return {select(condition, yes.low, no.low),
            yes.high.is_zero() && no.high.is_zero() ? Word() : select(condition, yes.high, no.high)};
}

Pair Lanes::access(std::string_view instruction, const Word& address, const Pair& data) {
    const auto uses = [&](std::string_view field) { return instruction.find(field) != std::string_view::npos; };
    if (uses("{1}") || uses("{2}")) {
        assign({Word::named("v128"), Word::named("v129")}, data);
    }
    out_.add("{}",
             fmt::format(fmt::runtime(instruction), in_register(address).text(), "v[128:129]", "v128", "v[130:131]"));
    if (!uses("{3}")) {
        return {};
    }
    out_.wait();
    return variable_pair({Word::named("v130"), Word::named("v131")});
}

void Lanes::where(const Word& condition, const std::function<void()>& body) {
    const unsigned label = labels_++;
    const std::string saved = out_.mask(next_scalar_);
    next_scalar_ += 2;
    out_.set_mask_input(in_register(condition).text());
    out_.add("s_and_saveexec_b{} {}, {}\ns_cbranch_execz .Lskip{}", out_.wave_size(), saved, out_.vcc(), label);
    body();
    out_.add(".Lskip{}:\ns_mov_b{} {}, {}", label, out_.wave_size(), out_.exec(), saved);
    next_scalar_ -= 2;
}

void Lanes::repeat(std::string_view times, const std::function<void()>& body) {
    const unsigned label = labels_++;
    const unsigned left = next_scalar_;
    next_scalar_ += 2;
    out_.add("s_mov_b32 s{}, {}\n.Lagain{}:", left, times, label);
    body();
    out_.add("s_sub_u32 s{0}, s{0}, 1\ns_cmp_eq_u32 s{0}, 0\ns_cbranch_scc0 .Lagain{1}", left, label);
    next_scalar_ -= 2;
}

}  // namespace assay::amdgpu
