#include "model/sass/fault_place.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

#include "lang/sass/instruction.hpp"
#include "lang/sass/line_table.hpp"
#include "lang/sass/word_text.hpp"
#include "support/bits.hpp"
#include "support/demangle.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model::sm90 {
namespace {
std::string short_name(std::string_view symbol) {
    return printable(std::string(without_signature(demangle(std::string(symbol)))));
}

struct Lines {
    std::optional<sass::SourceLine> of_source;
    std::optional<sass::SourceLine> of_ptx;
};

/// Line information may change the code, and then says nothing about ours.
Lines lines_after_recompiling(const ElfFile& ours, size_t function, uint64_t offset, const Recompile& with_lines) try {
    const std::string bytes = with_lines();
    const sass::Cubin cubin(bytes);
    const ElfFile::Symbol& own = ours.symbols()[function];
    const std::vector<ElfFile::Symbol>& symbols = cubin.elf().symbols();
    const auto twin = std::ranges::find(symbols, own.name, &ElfFile::Symbol::name);
    if (twin == symbols.end() ||
        cubin.elf().sections().at(twin->section).bytes != ours.sections().at(own.section).bytes) {
        return {};
    }
    const size_t symbol = twin - symbols.begin();
    return {sass::find_source_line(cubin.elf(), symbol, offset), sass::find_ptx_line(cubin.elf(), symbol, offset)};
} catch (const Error&) {
    return {};
}

}  // namespace

CodePlace place_of_word(size_t index, const sass::Cubin& cubin, const KernelCode& code, const Recompile& with_lines) {
    const sass::Word word = code.words.at(index);
    const KernelCode::Part& part = code.part_with(index);
    const uint64_t offset = (index - part.first_word) * sass::Word::bytes;
    const Lines lines = with_lines ? lines_after_recompiling(cubin.elf(), part.symbol, offset, with_lines)
                                   : Lines{sass::find_source_line(cubin.elf(), part.symbol, offset)};
    const std::optional<sass::Instruction> instruction = sass::decode(word);
    const sass::SourceLine source = lines.of_source.value_or(sass::SourceLine{});
    return {fmt::format("at {:#x} ({})", offset,
                        instruction ? sass::format_instruction(*instruction, offset) : sass::format_word(word)),
            source.file, source.line, lines.of_ptx ? static_cast<int>(lines.of_ptx->line) : 0};
}

Error placed(const Error& error, const sass::Cubin& cubin, const KernelCode& code, const Recompile& with_lines) {
    if (error.kind() == ErrorKind::interrupted) {
        return error;
    }
    const auto name_of = [&](const KernelCode::Part& part) {
        return short_name(cubin.elf().symbols()[part.symbol].name);
    };
    std::string text = fmt::format("kernel {}", name_of(code.parts.front()));
    CodePlace place;
    if (error.module_line() != 0) {
        const size_t index = error.module_line() - 1;
        place = place_of_word(index, cubin, code, with_lines);
        if (const KernelCode::Part& part = code.part_with(index); part.first_word != 0) {
            text += fmt::format(", in {}", name_of(part));
        }
        if (!place.file.empty()) {
            text += fmt::format(", {}:{}", printable(place.file), place.line);
        }
        text += ", " + place.instruction;
    }
    return {error.kind(), fmt::format("{}: {}", text, error.what()), place.module_line, error.status()};
}

}  // namespace assay::model::sm90
