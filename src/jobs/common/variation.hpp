#pragma once

#include "assay/error.hpp"
#include "lang/raw_words.hpp"
#include "support/interrupt.hpp"

namespace assay {

/// A field of one word of a snippet, to be given each value in turn.
struct Variation {
    static constexpr unsigned most_bits = 16;

    WordField field;

    /// `text` is LO:HI or BIT, then @N for word N, from 1.
    static Variation parse(std::string_view text, const Snippet& snippet);

    [[nodiscard]] uint64_t values() const { return uint64_t{1} << field.count; }

    /// The snippet with that value in the field, and the changed word in hex.
    [[nodiscard]] std::pair<Snippet, std::string> apply(const Snippet& snippet, uint64_t value) const;
};

/// What one value of a Variation gave.
template <typename Result>
struct Variant {
    uint64_t value = 0;
    std::string word;
    std::optional<Result> result;
    std::string fault;  ///< Why there is no result.
};

/// Calls `work(snippet)` for each value, and hands the Variant to `deliver`. A fault costs only its own value.
template <typename Work, typename Deliver>
void for_each_variant(const Snippet& snippet, const Variation& variation, const Work& work, const Deliver& deliver) {
    for (uint64_t value = 0; value < variation.values(); ++value) {
        check_interrupt();
        const auto [varied, word] = variation.apply(snippet, value);
        Variant<std::invoke_result_t<Work, const Snippet&>> variant{value, word};
        try {
            variant.result = work(varied);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::fault) {
                throw;
            }
            variant.fault = error.what();
        }
        deliver(variant);
    }
}

}  // namespace assay
