#include "number/digest.hpp"

#include <algorithm>

#include "support/bits.hpp"
#include "support/simd.hpp"

namespace assay {
namespace {

template <typename Stored>
uint64_t digest_of_word(std::span<const Stored> column, unsigned shift, uint32_t word, uint64_t first_row) {
    using Part = std::conditional_t<sizeof(Stored) == sizeof(uint64_t), uint32_t, Stored>;
    const auto sum = [](const std::byte* parts, size_t rows, uint32_t low, uint32_t salt) {
        uint64_t total = 0;
        for (size_t row = 0; row < rows; ++row, ++low) {
            total += uint64_t{load<Part>(parts + row * sizeof(Stored))} * (mix(low ^ salt) | 1);
        }
        return total;
    };
    uint64_t total = 0;
    while (!column.empty()) {
        const auto low = static_cast<uint32_t>(first_row);
        const size_t rows = std::min<uint64_t>(column.size(), (uint64_t{1} << 32) - low);
        total +=
            vectorised(sum, std::as_bytes(column).data() + shift / 8, rows, low, digest_salt(word, first_row >> 32));
        column = column.subspan(rows);
        first_row += rows;
    }
    return total;
}

}  // namespace

uint64_t digest(const Rows& outputs, uint64_t first_row) {
    uint64_t total = 0;
    uint32_t word = 0;
    for (size_t column = 0; column < outputs.columns().size(); ++column) {
        with_word_type(info(outputs.columns()[column].type).bytes(), [&]<typename Stored>(Stored) {
            for (unsigned shift = 0; shift < 8 * sizeof(Stored); shift += 32) {
                total += digest_of_word(outputs.as<Stored>(column), shift, word++, first_row);
            }
        });
    }
    return total;
}

}  // namespace assay
