#pragma once

#include <spirv/unified1/spirv.hpp11>

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "runtime/launch.hpp"
#include "support/fail.hpp"

namespace assay::spirv {

using Words = std::vector<uint32_t>;

inline constexpr size_t header_words = 5;

inline Words words_of(std::string_view bytes) {
    if (bytes.size() % sizeof(uint32_t) != 0 || bytes.size() < header_words * sizeof(uint32_t)) {
        bad_input("the SPIR-V is cut short: it has {} bytes", bytes.size());
    }
    Words words(bytes.size() / sizeof(uint32_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return words;
}

inline std::string bytes_of(const Words& words) {
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

struct Instruction {
    spv::Op op = spv::Op::OpNop;
    std::span<const uint32_t> operands;

    /// 0 past the end.
    uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }

    [[nodiscard]] std::string text(size_t index) const {
        const std::string_view all(reinterpret_cast<const char*>(operands.data()), operands.size_bytes());
        const std::string_view rest = all.substr(std::min(index * sizeof(uint32_t), all.size()));
        return std::string(rest.substr(0, rest.find('\0')));
    }

    void add_to(Words& words) const {
        words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(op));
        words.insert(words.end(), operands.begin(), operands.end());
    }
};

/// They point into `words`.
inline std::vector<Instruction> instructions_of(const Words& words) {
    std::vector<Instruction> instructions;
    for (size_t at = header_words, count = 0; at < words.size(); at += count) {
        count = words[at] >> spv::WordCountShift;
        if (count == 0 || count > words.size() - at) {
            bad_input("the SPIR-V is cut short or damaged at word {}", at);
        }
        instructions.push_back(
            {static_cast<spv::Op>(words[at] & spv::OpCodeMask), std::span(words).subspan(at + 1, count - 1)});
    }
    return instructions;
}

}  // namespace assay::spirv
