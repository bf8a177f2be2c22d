#include "lang/amdgpu/snippet.hpp"

#include <algorithm>

#include "lang/amdgpu/inference.hpp"
#include "lang/amdgpu/register_use.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::amdgpu {
namespace {

/// Each line with spaces in place of its comments.
std::string without_comments(std::string text) {
    for (size_t index = 0; index < text.size(); ++index) {
        const std::string_view rest = std::string_view(text).substr(index);
        const bool starts_line = index == 0 || text[index - 1] == '\n';
        size_t length = 0;
        if (rest.starts_with("/*")) {
            length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
        } else if (rest.starts_with(';') || rest.starts_with("//") || (starts_line && rest.starts_with('#'))) {
            length = std::min(rest.find('\n'), rest.size());
        }
        std::replace_if(
            text.begin() + index, text.begin() + index + length, [](char letter) { return letter != '\n'; }, ' ');
    }
    return text;
}

std::string_view without_label(std::string_view line) {
    line = trim(line);
    const size_t colon = line.find(':');
    return colon < line.find_first_of(" \t[") ? trim(line.substr(colon + 1)) : line;
}

/// In AMD's assembly a semicolon starts a comment. On a lone line, one before a mnemonic is meant as a separator.
std::string with_separators(std::string text) {
    if (trim(text).find('\n') != std::string::npos) {
        return text;
    }
    for (size_t at = 0; (at = text.find(';', at)) != std::string::npos; ++at) {
        const std::string_view next = trim(std::string_view(text).substr(at + 1, text.find(';', at + 1) - at - 1));
        if (parse_instruction(without_label(next)) || next.ends_with(':') || next.starts_with('.')) {
            text[at] = '\n';
        }
    }
    return text;
}

/// Nothing unless the line is only words of eight hex digits.
std::optional<std::string> as_data(std::string line) {
    constexpr size_t digits = 8;
    std::ranges::replace(line, ',', ' ');
    std::string data;
    for (std::string_view word : words(line)) {
        word.remove_prefix(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0);
        if (word.size() != digits || word.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) {
            return std::nullopt;
        }
        data += fmt::format("{} 0x{}", data.empty() ? ".long" : ",", word);
    }
    return data.empty() ? std::nullopt : std::optional(data);
}

void read_lines(ParsedSnippet& snippet) {
    const std::string bare = without_comments(snippet.source.text);
    int number = 0;
    for (const std::string_view line : split(bare, '\n')) {
        snippet.assembly += as_data(std::string(line)).value_or(std::string(line)) + '\n';
        const std::string_view statement = without_label(line);
        ++number;
        if (std::optional<Instruction> instruction = parse_instruction(statement)) {
            // A symbol may stand for a register.
            const auto is_symbol = [](const Operand& operand) { return operand.kind == Operand::Kind::other; };
            snippet.is_transparent &=
                instruction->name.starts_with("s_") || std::ranges::none_of(instruction->operands, is_symbol);
            snippet.statements.push_back(
                {std::move(*instruction), {number, static_cast<int>(statement.data() - line.data()) + 1}});
        } else {
            snippet.is_transparent &= statement.empty();
        }
    }
}

/// Of an entry NAME or NAME:TYPE. `known` gives the types that the instructions suggest.
Column column_of(std::string_view entry, bool is_input, const std::vector<Column>& known) {
    const std::string_view list = is_input ? "inputs" : "outputs";
    const size_t colon = entry.find(':', entry.find(']') == std::string_view::npos ? 0 : entry.find(']'));
    const Operand reg = parse_operand(lower_case(entry.substr(0, colon)));
    const bool is_vcc = reg.is_scalar() && reg.number == scalar::vcc;
    const bool is_allowed =
        reg.is_vector() ? reg.number + reg.count <= body_vector_registers && reg.number > 2
                        : is_vcc || (reg.is_scalar() && !is_input && reg.number + reg.count <= body_scalar_registers);
    if (!is_allowed || reg.count > 2) {
        bad_input("the list of {} names {}; name {}, vcc or a pair such as v[4:5]", list, in_quotes(entry),
                  is_input ? "v3 to v127" : "v3 to v127, s0 to s47");
    }
    Column column{name_of(reg), is_vcc ? ValueType::pred : (reg.count == 2 ? ValueType::b64 : ValueType::b32)};
    if (colon != std::string_view::npos) {
        const std::optional<ValueType> type = find_type(entry.substr(colon + 1));
        if (!type || (*type == ValueType::pred && reg.is_vector()) ||
            (is_vcc && is_input && *type != ValueType::pred)) {
            bad_input("the list of {} has {}; choose a type such as {}", list, in_quotes(entry),
                      is_vcc ? "pred" : "f32");
        }
        column.type = *type;
    } else if (const auto found = std::ranges::find(known, column.name, &Column::name);
               found != known.end() && (reg.count == 1 || info(found->type).bits == 64)) {
        column.type = found->type;
    }
    return column;
}

std::vector<Column> columns_of(const std::vector<std::string>& entries, bool is_input, std::vector<Column> known) {
    // A register stands for the pair that it starts, unless the list has the other one too.
    std::erase_if(known, [&](const Column& column) {
        Operand last = register_of(column);
        last.number += last.count - 1;
        return last.count == 2 && std::ranges::count(entries, name_of(last)) != 0;
    });
    std::vector<Column> columns;
    std::set<std::string> taken;
    for (const std::string& entry : entries) {
        Operand reg = register_of(columns.emplace_back(column_of(entry, is_input, known)));
        for (unsigned part = 0; part < reg.count; ++part, ++reg.number) {
            if (!taken.insert(name_of(reg)).second || (reg.is_vector() && reg.number >= body_vector_registers)) {
                bad_input("{} is named twice, or is past the body's registers; a 64-bit type takes a pair",
                          name_of(reg));
            }
        }
    }
    return columns;
}

std::vector<Column> run_of_registers(unsigned first, unsigned count) {
    std::vector<Column> columns;
    for (unsigned number = first; number < first + count; ++number) {
        columns.push_back({fmt::format("v{}", number)});
    }
    return columns;
}

bool is_reserved(const Operand& reg) {
    return reg.is_vector() ? reg.number <= 2 : reg.number >= 4 && reg.number <= 7;
}

}  // namespace

bool has_mnemonics(std::string_view text) {
    const std::string bare = without_comments(with_separators(std::string(text)));
    return std::ranges::any_of(split(bare, '\n'), [](std::string_view line) {
        // In PTX, a line may go on with a register of such a name, but then a comma follows.
        const std::optional<Instruction> instruction = parse_instruction(without_label(line));
        return (instruction && !instruction->operands.empty() &&
                instruction->name.find_first_of(",;.)") == std::string::npos) ||
               trim(line).starts_with(".long ");
    });
}

Operand register_of(const Column& column) {
    Operand reg = parse_operand(column.name);
    reg.count = info(column.type).bits == 64 ? 2 : 1;
    return reg;
}

bool check_registers(const std::vector<Statement>& statements, const Source& source) {
    std::map<std::string, std::vector<Place>> overwritten;
    for (const Statement& statement : statements) {
        for (const RegisterUse& use : register_uses(statement.instruction)) {
            Operand reg = use.operand;
            for (unsigned part = 0; part < use.operand.count; ++part, ++reg.number) {
                if (reg.is_vector() ? reg.number >= body_vector_registers
                                    : reg.number >= body_scalar_registers && reg.number < scalar::vcc) {
                    source.fail(statement.place,
                                fmt::format("{} is not the body's; keep to v0 to v127 and s0 to s47", name_of(reg)));
                }
                if (use.is_written && is_reserved(reg)) {
                    overwritten[name_of(reg)].push_back(statement.place);
                }
            }
        }
    }
    for (const auto& [name, places] : overwritten) {
        if (places.size() == 1) {
            source.fail(places.front(), fmt::format("this overwrites {}, and the wrapper needs v0 to v2 and s4 to s7 "
                                                    "afterwards; use v3 up and s8 up, or put it back",
                                                    name));
        }
    }
    return !overwritten.empty();
}

std::string format_words(std::string_view bytes, const std::string& name) {
    if (bytes.empty() || bytes.size() % sizeof(uint32_t) != 0) {
        bad_input("{} has {}, which is not a whole number of 4-byte words", name, counted(bytes.size(), "byte"));
    }
    std::string text;
    for (; !bytes.empty(); bytes.remove_prefix(sizeof(uint32_t))) {
        text += fmt::format("0x{:08x}\n", load<uint32_t>(bytes.data()));
    }
    return text;
}

ParsedSnippet parse_snippet(Source source, const SnippetOptions& options) {
    source.text = with_separators(std::move(source.text));
    ParsedSnippet snippet{{Isa::amdgpu, std::move(source)}};
    read_lines(snippet);
    if (snippet.is_transparent) {
        snippet.borrows_registers = check_registers(snippet.statements, snippet.source);
    }
    Inference inference = infer(snippet.statements);
    if (!snippet.is_transparent) {
        inference = {run_of_registers(first_row_register, row_words),
                     run_of_registers(first_result_register, result_words),
                     {},
                     false};
    }
    snippet.is_per_thread = inference.is_per_thread && !snippet.borrows_registers;
    snippet.inputs = options.inputs ? columns_of(*options.inputs, true, inference.inputs) : inference.inputs;
    snippet.outputs = options.outputs ? columns_of(*options.outputs, false, inference.written) : inference.outputs;

    for (const Statement& statement : snippet.statements) {
        for (const RegisterUse& use : register_uses(statement.instruction)) {
            for (unsigned part = 0; use.operand.is_vector() && part < use.operand.count; ++part) {
                snippet.cleared.insert(use.operand.number + part);
            }
        }
    }
    for (const bool is_input : {false, true}) {
        for (const Column& column : is_input ? snippet.inputs : snippet.outputs) {
            const Operand reg = register_of(column);
            for (unsigned number = reg.number; reg.is_vector() && number < reg.number + reg.count; ++number) {
                if (is_input) {
                    snippet.cleared.erase(number);
                } else {
                    snippet.cleared.insert(number);
                }
            }
            // A whole mask shows other lanes.
            snippet.is_per_thread &=
                reg.is_vector() ||
                (is_input ? true
                          : column.type == ValueType::pred && std::ranges::count(inference.written, column) != 0);
        }
    }
    const bool lacks_vcc = std::ranges::count(inference.inputs, "vcc", &Column::name) >
                           std::ranges::count(snippet.inputs, "vcc", &Column::name);
    snippet.is_per_thread &= !lacks_vcc;
    std::erase_if(snippet.cleared, [](unsigned number) { return number <= 2 || number >= body_vector_registers; });
    return snippet;
}

}  // namespace assay::amdgpu
