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

Error placed(const Error& error, const sass::Cubin& cubin, const KernelCode& code, const Recompile& with_lines) {
    if (error.kind() == ErrorKind::interrupted) {
        return error;
    }
    const auto name_of = [&](const KernelCode::Part& part) {
        return short_name(cubin.elf().symbols()[part.symbol].name);
    };
    std::string place = fmt::format("kernel {}", name_of(code.parts.front()));
    Lines lines;
    if (error.module_line() != 0) {
        const size_t index = error.module_line() - 1;
        const sass::Word word = code.words.at(index);
        const KernelCode::Part& part = code.part_with(index);
        const uint64_t offset = (index - part.first_word) * sass::Word::bytes;
        if (part.first_word != 0) {
            place += fmt::format(", in {}", name_of(part));
        }
        lines = with_lines ? lines_after_recompiling(cubin.elf(), part.symbol, offset, with_lines)
                           : Lines{sass::find_source_line(cubin.elf(), part.symbol, offset)};
        if (lines.of_source) {
            place += fmt::format(", {}:{}", printable(lines.of_source->file), lines.of_source->line);
        }
        const std::optional<sass::Instruction> instruction = sass::decode(word);
        place += fmt::format(", at {:#x} ({})", offset,
                             instruction ? sass::format_instruction(*instruction, offset) : sass::format_word(word));
    }
    return {error.kind(), fmt::format("{}: {}", place, error.what()),
            lines.of_ptx ? static_cast<int>(lines.of_ptx->line) : 0, error.status()};
}

std::string origin_of(uint64_t address, const KernelSignature& signature, std::span<const std::byte> arguments) {
    constexpr uint64_t lowest_pointer = uint64_t{1} << 32;
    uint64_t nearest = uint64_t{1} << 32;
    std::string origin;
    for (size_t number = 0; number < signature.parameters.size(); ++number) {
        const Parameter& parameter = signature.parameters[number];
        for (size_t at = round_up(parameter.offset, sizeof(uint64_t));
             at + sizeof(uint64_t) <= parameter.offset + parameter.bytes; at += sizeof(uint64_t)) {
            const auto pointer = load<uint64_t>(&arguments[at]);
            const uint64_t distance = std::min(address - pointer, pointer - address);
            if (pointer >= lowest_pointer && distance < nearest) {
                nearest = distance;
                const std::string field = parameter.bytes == sizeof(uint64_t)
                                              ? ""
                                              : fmt::format("the pointer at byte {} of ", at - parameter.offset);
                origin = fmt::format("which is {}argument {} {} {}", field, number, address < pointer ? '-' : '+',
                                     with_commas(distance));
            }
        }
    }
    return origin;
}

}  // namespace assay::model::sm90
