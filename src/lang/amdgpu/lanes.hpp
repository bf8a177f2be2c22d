#pragma once

#include <functional>
#include <memory>

#include "lang/amdgpu/writer.hpp"

namespace assay::amdgpu {

/// 32 bits for each lane: a constant, a named register, or a vector register that is free again once the last copy
/// goes.
class Word {
public:
    Word(uint32_t constant = 0) : text_(std::make_shared<std::string>(fmt::format("{:#x}", constant))) {}
    explicit Word(std::shared_ptr<const std::string> text) : text_(std::move(text)) {}
    static Word named(std::string name) { return Word(std::make_shared<std::string>(std::move(name))); }

    [[nodiscard]] const std::string& text() const { return *text_; }
    [[nodiscard]] bool is_zero() const { return *text_ == "0x0"; }

private:
    std::shared_ptr<const std::string> text_;
};

struct Pair {
    Word low;
    Word high;

    Pair(uint64_t constant = 0) : low(static_cast<uint32_t>(constant)), high(static_cast<uint32_t>(constant >> 32)) {}
    Pair(Word low_word, Word high_word = {}) : low(std::move(low_word)), high(std::move(high_word)) {}
};

/// Writes arithmetic with no branches, in the registers above a body's. It must outlive its Words.
/// Numbers are unsigned, and a condition is a Word of all ones or all zeros.
class Lanes {
public:
    explicit Lanes(KernelWriter& out);

    /// The result of "v_`name`".
    Word op(std::string_view name, std::initializer_list<Word> sources);
    Word fresh();

    /// A register of its own, for a value that changes.
    Word variable(const Word& first) { return op("mov_b32", {first}); }
    Pair variable_pair(const Pair& first) { return {variable(first.low), variable(first.high)}; }
    void assign(const Pair& variable, const Pair& value);

    Pair bits_and(const Pair& a, const Pair& b);
    Pair bits_xor(const Pair& a, const Pair& b);
    Pair shift_right(const Pair& a, unsigned count);
    Pair add(const Pair& a, const Pair& b) { return carrying("add", a, b); }
    Pair subtract(const Pair& a, const Pair& b) { return carrying("sub", a, b); }
    Pair product(const Word& a, const Word& b) { return {op("mul_lo_u32", {a, b}), op("mul_hi_u32", {a, b})}; }
    Pair product_high(const Pair& a, const Pair& b);

    /// The quotient and the remainder.
    std::pair<Pair, Pair> divide(const Pair& a, uint64_t divisor);

    /// The twin of `mix` in number/patterns.hpp.
    Word mix(Word x);

    Word less(const Pair& a, const Pair& b);
    Word differ(const Pair& a, const Pair& b);
    Word select(const Word& condition, const Word& yes, const Word& no) { return op("bfi_b32", {condition, yes, no}); }
    Pair select_pair(const Word& condition, const Pair& yes, const Pair& no);
    Pair max(const Pair& a, const Pair& b) { return select_pair(less(a, b), b, a); }
    Pair min(const Pair& a, const Pair& b) { return select_pair(less(a, b), a, b); }

    /// Adds `instruction`, in which {0} is a register with the address, {1} a pair with the data, {2} that pair's first
    /// register, and {3} a pair for a result, which it waits for and returns.
    Pair access(std::string_view instruction, const Word& address, const Pair& data = {});

    /// What `body` writes runs only in the lanes where the condition holds.
    void where(const Word& condition, const std::function<void()>& body);

    /// It runs as often as a scalar register says, which must be above 0.
    void repeat(std::string_view times, const std::function<void()>& body);

private:
    Pair carrying(std::string_view verb, const Pair& a, const Pair& b);
    Word from_vcc();
    Word in_register(const Word& word) { return word.text().starts_with('v') ? word : variable(word); }

    KernelWriter& out_;
    std::vector<unsigned> free_;
    unsigned labels_ = 0;
    unsigned next_scalar_;
};

}  // namespace assay::amdgpu
