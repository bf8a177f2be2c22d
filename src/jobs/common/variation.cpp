#include "jobs/common/variation.hpp"

#include <algorithm>

#include "io/settings.hpp"
#include "lang/language.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

std::vector<std::string> entries_of(const std::vector<Column>& columns) {
    std::vector<std::string> entries;
    entries.reserve(columns.size());
    for (const Column& column : columns) {
        entries.push_back(fmt::format("{}:{}", column.name, info(column.type).name));
    }
    return entries;
}

}  // namespace

Variation Variation::parse(std::string_view text, const Snippet& snippet) {
    const RawWords* raw = language_of(snippet).raw_words();
    if (raw == nullptr) {
        bad_input("--vary changes the bits of a raw instruction word, and {} is {}", snippet.code().source.name,
                  language_of(snippet).traits.title);
    }
    const size_t words = raw->count_words(snippet);
    const std::vector<std::string_view> parts = split(text, '@');
    const std::vector<std::string_view> ends = split(parts.front(), ':');
    if (parts.size() > 2 || ends.size() > 2) {
        bad_input("--vary takes LO:HI or LO:HI@WORD, not {}", in_quotes(text));
    }
    if (parts.size() == 1 && words > 1) {
        bad_input("the snippet has {}; say which to vary, as in --vary {}@1", counted(words, "word"), parts.front());
    }
    const auto bit = [&](std::string_view number) {
        return static_cast<unsigned>(parse_count("a bit of --vary", number, 0, raw->word_bits - 1));
    };
    const auto [low, high] = std::minmax({bit(ends.front()), bit(ends.back())});
    if (high - low >= most_bits) {
        bad_input("--vary {} has {} bits, over the limit of {}", text, high - low + 1, most_bits);
    }
    return {
        {parts.size() == 1 ? 0 : parse_count("the word of --vary", parts.back(), 1, words) - 1, low, high - low + 1}};
}

std::pair<Snippet, std::string> Variation::apply(const Snippet& snippet, uint64_t value) const {
    const auto [text, word] = language_of(snippet).raw_words()->with_field(snippet, field, value);
    return {Snippet(text, {entries_of(snippet.inputs()), entries_of(snippet.outputs()), snippet.code().source.name,
                           snippet.isa()}),
            word};
}

}  // namespace assay
