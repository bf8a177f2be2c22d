#pragma once

#include <string>
#include <utility>
#include <vector>

#include "assay/snippet.hpp"

namespace assay {

/// Some bits of one word of a snippet.
struct WordField {
    size_t word = 0;
    unsigned first = 0;
    unsigned count = 1;
};

/// Machine code that is explored bit by bit. It does not say what it reads and writes, so its operands are registers
/// that the user names, or else those that change.
class RawWords {
public:
    RawWords(unsigned bits_in_word, unsigned registers) : word_bits(bits_in_word), most_registers(registers) {}
    virtual ~RawWords() = default;

    const unsigned word_bits;
    const unsigned most_registers;

    [[nodiscard]] virtual size_t count_words(const Snippet& snippet) const = 0;
    [[nodiscard]] virtual std::string register_name(size_t number) const = 0;

    /// The snippet's text with that value in the field, and the changed word alone as "0x" and digits.
    [[nodiscard]] virtual std::pair<std::string, std::string> with_field(const Snippet& snippet, WordField field,
                                                                         uint64_t value) const = 0;

    /// What each thread has at first in the register that an output names.
    [[nodiscard]] virtual std::vector<uint32_t> first_values(const Rows& inputs, const Column& output) const = 0;
};

}  // namespace assay
