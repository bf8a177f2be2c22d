#include "lang/sass/snippet.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <set>

#include "lang/sass/assembler.hpp"
#include "lang/sass/encoding.hpp"
#include "lang/sass/word_text.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::sass {
namespace {

/// Of an entry NAME or NAME:TYPE.
Column column_of(std::string_view entry, std::string_view flag) {
    const std::string_view name = entry.substr(0, entry.find(':'));
    const std::optional<Register> reg = Register::named(name);
    if (!reg) {
        bad_input("{} names {}; in SASS, name R0 to R{} or P0 to P{}", flag, in_quotes(name), most_registers - 1,
                  predicates - 1);
    }
    Column column{std::string(name), reg->is_predicate ? ValueType::pred : ValueType::b32};
    if (name.size() < entry.size()) {
        const std::optional<ValueType> type = find_type(entry.substr(name.size() + 1));
        if (!type || (*type == ValueType::pred) != reg->is_predicate) {
            bad_input("{} gives {} the type {}; choose one such as {}", flag, in_quotes(name),
                      in_quotes(entry.substr(name.size() + 1)), reg->is_predicate ? "pred" : "f32");
        }
        column.type = *type;
    }
    if (info(column.type).bits == 64 && reg->number % 2 != 0) {
        bad_input("{} gives {} 64 bits; a pair must start at an even register", flag, in_quotes(name));
    }
    return column;
}

std::vector<Column> columns_of(const std::vector<std::string>& entries, std::string_view flag) {
    std::vector<Column> columns;
    std::set<Register> taken;
    for (const std::string& entry : entries) {
        for (const Register reg : registers_of(columns.emplace_back(column_of(entry, flag)))) {
            if (!taken.insert(reg).second) {
                bad_input("{} has {}{} twice; name it once", flag, reg.is_predicate ? 'P' : 'R', reg.number);
            }
        }
    }
    return columns;
}

std::vector<Column> whole_file(unsigned registers) {
    std::vector<Column> columns;
    for (unsigned number = 0; number < registers; ++number) {
        columns.push_back({fmt::format("R{}", number)});
    }
    for (unsigned number = 0; number < predicates; ++number) {
        columns.push_back({fmt::format("P{}", number), ValueType::pred});
    }
    return columns;
}

}  // namespace

std::optional<Register> Register::named(std::string_view name) {
    const int letter = name.empty() ? 0 : std::toupper(static_cast<unsigned char>(name.front()));
    if (letter != 'R' && letter != 'P') {
        return std::nullopt;
    }
    Register reg{letter == 'P'};
    const auto [end, failure] = std::from_chars(name.data() + 1, name.data() + name.size(), reg.number);
    const bool is_whole = failure == std::errc() && end == name.data() + name.size();
    return is_whole && reg.number < (reg.is_predicate ? predicates : most_registers) ? std::optional(reg)
                                                                                     : std::nullopt;
}

std::vector<Register> registers_of(const Column& column) {
    const Register first = Register::named(column.name).value();
    if (info(column.type).bits == 64) {
        return {first, {false, first.number + 1}};
    }
    return {first};
}

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options) {
    ParsedSnippet snippet{{Isa::sass, std::move(source)}};
    const bool is_text = !has_encodings(snippet.source.text) && starts_with_name(snippet.source.text);
    Listing listing = is_text ? assemble(snippet.source) : read_listing(snippet.source);
    snippet.words = std::move(listing.words);
    snippet.is_per_thread = std::ranges::all_of(snippet.words, stays_in_thread);

    snippet.registers = std::min(std::max(options.registers, listing.named_registers), most_registers);
    snippet.inputs = options.inputs ? columns_of(*options.inputs, "the list of inputs") : whole_file(snippet.registers);
    for (const Column& input : snippet.inputs) {
        if (const Register last = registers_of(input).back(); !last.is_predicate) {
            snippet.registers = std::max(snippet.registers, last.number + 1);
        }
    }
    snippet.outputs =
        options.outputs ? columns_of(*options.outputs, "the list of outputs") : whole_file(snippet.registers);
    return snippet;
}

}  // namespace assay::sass
