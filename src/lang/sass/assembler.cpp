#include "lang/sass/assembler.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "lang/sass/encoder.hpp"
#include "lang/sass/encoding.hpp"
#include "lang/sass/layout.hpp"
#include "lang/sass/table.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

struct Piece {
    std::string_view text;
    Place place;
};

/// Comments become spaces, so that all else keeps its place.
std::string without_comments(std::string text) {
    for (size_t at = text.find_first_of("/#"); at != std::string::npos; at = text.find_first_of("/#", at + 1)) {
        size_t end = at;
        if (text.compare(at, 2, "/*") == 0 && text.find("*/", at + 2) != std::string::npos) {
            end = text.find("*/", at + 2) + 2;
        } else if (text[at] == '#' || text.compare(at, 2, "//") == 0) {
            end = std::min(text.find('\n', at), text.size());
        }
        std::replace_if(
            text.begin() + at, text.begin() + end, [](char letter) { return letter != '\n'; }, ' ');
    }
    return text;
}

/// The instructions of a text without comments, and the labels among them.
struct Statements {
    std::vector<Piece> instructions;
    std::vector<std::pair<Piece, size_t>> labels;  ///< Each with the number of instructions before it.

    Statements(std::string_view text, size_t most) {
        int number = 0;
        for (const std::string_view line : split(text, '\n')) {
            ++number;
            for (const std::string_view piece :
                 instructions.size() < most ? split(line, ';') : std::vector<std::string_view>()) {
                add(trim(piece), number, line.data());
            }
        }
    }

private:
    void add(std::string_view text, int line, const char* line_start) {
        const auto place = [&] { return Place{line, static_cast<int>(text.data() - line_start) + 1}; };
        for (size_t colon = text.find(':'); colon < text.find_first_of(" \t"); colon = text.find(':')) {
            labels.emplace_back(Piece{text.substr(0, colon), place()}, instructions.size());
            text = trim(text.substr(colon + 1));
        }
        if (!text.empty() && !text.starts_with('.')) {
            instructions.push_back({text, place()});
        }
    }
};

std::string first_instruction(std::string_view text) {
    const std::string plain = without_comments(std::string(text));
    const Statements statements(plain, 1);
    return statements.instructions.empty() ? "" : std::string(statements.instructions.front().text);
}

/// A scoreboard must be set only by an instruction that will release it.
Word with_safe_schedule(Word word, const Instruction& instruction) {
    const unsigned traits = instruction.layout->traits;
    return scheduled(word, {.until_written = (traits & TableRow::writes_late) != 0 ? 0 : Schedule::none,
                            .until_read = (traits & TableRow::reads_late) != 0 ? 1 : Schedule::none});
}

/// No scoreboard tracks the tensor cores of a warp, which take longer than one stall.
size_t padding_after(const Instruction& instruction) {
    const std::string_view name = instruction.operation;
    return name == "HMMA" || name == "IMMA" || name == "BMMA" ? 3 : 0;
}

/// `places` has the word at which each instruction ends up, and then their end.
Word with_targets_moved(Word word, const Instruction& instruction, size_t index, const std::vector<size_t>& places) {
    for (size_t number = 0; number < instruction.operands.size(); ++number) {
        const OperandLayout& layout = instruction.layout->operands[number];
        const int64_t distance = instruction.operands[number].value;
        const size_t target = index + 1 + distance / int64_t{Word::bytes};
        if (layout.kind != Operand::Kind::target || layout.is_reversed) {
            continue;
        }
        if (target >= places.size() || distance % Word::bytes != 0) {
            bad_input("its target is no instruction of the snippet; use a label");
        }
        word = layout.value.with(
            word, static_cast<int64_t>(places[target] - places[index] - 1) * int64_t{Word::bytes} / layout.value_scale);
    }
    return word;
}

}  // namespace

bool is_assembly(std::string_view text) {
    return starts_with_mnemonic(first_instruction(text));
}

bool starts_with_name(std::string_view text) {
    constexpr size_t fewest_hex_digits = 8;
    const std::string first = first_instruction(text);
    const std::string_view word = std::string_view(first).substr(0, first.find_first_of(" \t,"));
    const bool may_be_hex = has_only_digits(word.substr(0, 1)) ||
                            (word.size() >= fewest_hex_digits &&
                             word.find_first_not_of("abcdefABCDEF0123456789") == std::string_view::npos);
    return !may_be_hex;
}

Listing assemble(const Source& source) {
    const std::string text = without_comments(source.text);
    const Statements statements(text, most_words + 1);
    if (statements.instructions.size() > most_words) {
        source.fail(statements.instructions[most_words].place,
                    fmt::format("the snippet is over the limit of {}", counted(most_words, "instruction")));
    }
    Labels labels;
    for (const auto& [label, index] : statements.labels) {
        if (!labels.emplace(label.text, index * Word::bytes).second) {
            source.fail(label.place, fmt::format("the label {} is there twice", in_quotes(label.text)));
        }
    }
    const auto blaming = [&](size_t index, const auto& body) {
        try {
            return body();
        } catch (const Error& error) {
            source.fail(statements.instructions[index].place, error.what());
        }
    };

    Listing listing;
    std::vector<Word> words;
    std::vector<size_t> places = {0};
    for (const Piece& piece : statements.instructions) {
        words.push_back(blaming(words.size(), [&] { return encode(piece.text, words.size() * Word::bytes, labels); }));
        places.push_back(places.back() + 1 + padding_after(decode(words.back()).value()));
        listing.named_registers = std::max(listing.named_registers, registers_named_in(piece.text));
    }
    for (size_t index = 0; index < words.size(); ++index) {
        const Instruction instruction = decode(words[index]).value();
        listing.words.push_back(with_safe_schedule(
            blaming(index, [&] { return with_targets_moved(words[index], instruction, index, places); }), instruction));
        listing.words.resize(places[index + 1], scheduled(nop(), {}));
    }
    return listing;
}

}  // namespace assay::sass
