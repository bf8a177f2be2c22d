#include "lang/sass/form.hpp"
#include "lang/sass/layout.hpp"
#include "lang/sass/table.hpp"

#include <algorithm>
#include <optional>
#include <string_view>

namespace assay::sass {

std::string form_of(const Instruction& instruction) {
    constexpr std::string_view left_out[] = {
        "EF",  "EL", "LU",  "EU",  "NA", "LTC64B", "LTC128B", "LTC256B", "CONSTANT", "BYPASS", "DEFER_BLOCKING",
        "CTA", "SM", "GPU", "SYS", "VC"};
    Instruction bare{
        .layout = instruction.layout, .operation = instruction.operation, .modifiers = instruction.modifiers};
    std::erase_if(bare.modifiers,
                  [&](std::string_view modifier) { return std::ranges::count(left_out, modifier) != 0; });
    if (instruction.operation.find("S2") != std::string_view::npos) {
        return bare.name().append(":").append(instruction.operands.back().suffixes.front());
    }
    return bare.name();
}

bool writes_late(const Instruction& instruction) {
    return (instruction.layout->traits & TableRow::writes_late) != 0;
}

std::set<std::string> forms_in(std::span<const Word> words) {
    std::set<std::string> forms;
    for (const Word word : words) {
        const std::optional<Instruction> instruction = decode(word);
        forms.insert(instruction ? form_of(*instruction) : "unknown");
    }
    return forms;
}

}  // namespace assay::sass
