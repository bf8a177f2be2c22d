// Snippets of bare SPIR-V instructions. Types and small constants need no definition: they have the disassembler's
// names.

#include <algorithm>
#include <set>

#include "lang/spirv/snippet.hpp"
#include "number/columns.hpp"
#include "support/text.hpp"

namespace assay::spirv {
namespace {

using enum ValueType;

struct Scalar {
    std::string_view name;
    ValueType type;
    std::string_view definition;
    std::string_view capability;
};

constexpr Scalar scalars[] = {{"bool", pred, "Bool"},
                              {"uint", u32, "Int 32 0"},
                              {"int", s32, "Int 32 1"},
                              {"float", f32, "Float 32"},
                              {"uchar", u8, "Int 8 0", "Int8"},
                              {"char", s8, "Int 8 1", "Int8"},
                              {"ushort", u16, "Int 16 0", "Int16"},
                              {"short", s16, "Int 16 1", "Int16"},
                              {"ulong", u64, "Int 64 0", "Int64"},
                              {"long", s64, "Int 64 1", "Int64"},
                              {"half", f16, "Float 16", "Float16"},
                              {"double", f64, "Float 64", "Float64"}};

const Scalar* scalar_named(std::string_view name) {
    const auto* found = std::ranges::find(scalars, name, &Scalar::name);
    return found == std::end(scalars) ? nullptr : found;
}

/// A type that SPIR-V lacks is held as unsigned bits.
const Scalar& scalar_of(ValueType type) {
    const auto* found = std::ranges::find(scalars, type, &Scalar::type);
    return found != std::end(scalars) ? *found : scalar_of(*find_type(ValueKind::unsigned_integer, info(type).bits));
}

/// The scalar in a name such as float, v2float or float_0_5; null for a user's own name.
const Scalar* scalar_in(std::string_view name) {
    const bool is_vector = name.size() > 2 && name[0] == 'v' && name[1] >= '2' && name[1] <= '4';
    const size_t underscore = name.find('_');
    const bool is_constant = underscore != std::string_view::npos && underscore + 1 < name.size() &&
                             name.find_first_not_of("0123456789_n", underscore) == std::string_view::npos;
    return scalar_named(is_vector ? name.substr(2) : (is_constant ? name.substr(0, underscore) : name));
}

struct Line {
    int number = 0;
    std::string_view text;
    std::string_view result;  ///< Ids are without their percent sign.
    std::string_view op;
    std::vector<std::string_view> ids;
};

/// On a lone line, a semicolon before an instruction separates.
std::vector<Line> lines_of(std::string_view text) {
    const bool is_lone = trim(text).find('\n') == std::string_view::npos;
    std::vector<Line> lines;
    int number = 0;
    for (const std::string_view whole : split(text, is_lone ? ';' : '\n')) {
        Line line{number = is_lone ? 1 : number + 1, trim(whole.substr(0, whole.find(';')))};
        const std::vector<std::string_view> parts = words(line.text);
        const bool has_result = parts.size() > 2 && parts[1] == "=" && parts[0].starts_with('%');
        if (parts.empty() || (is_lone && !lines.empty() && !has_result && !parts[0].starts_with("Op"))) {
            continue;
        }
        line.result = has_result ? parts[0].substr(1) : "";
        line.op = parts[has_result ? 2 : 0];
        for (const std::string_view part : std::span(parts).subspan(has_result ? 3 : 1)) {
            line.ids.resize(line.ids.size() + (part.starts_with('%') ? 1 : 0), part.substr(1));
        }
        lines.push_back(std::move(line));
    }
    return lines;
}

/// That of the result, unless the instruction's name says otherwise.
ValueType guessed_operand_type(const Line& line) {
    const Scalar* result = line.ids.empty() ? nullptr : scalar_in(line.ids.front());
    if (line.op.starts_with("OpConvertFTo") || line.op.starts_with("OpFOrd") || line.op.starts_with("OpFUnord") ||
        line.op.starts_with("OpIs") || line.op == "OpFConvert") {
        return f32;
    }
    if (line.op.starts_with("OpConvert") || result == nullptr ||
        (result->type == pred && !line.op.starts_with("OpLogical"))) {
        return line.op == "OpConvertSToF" || line.op.starts_with("OpS") ? s32 : u32;
    }
    return result->type;
}

class AssemblyWriter {
public:
    AssemblyWriter(const Snippet& snippet, uint32_t group_size) : snippet_(snippet), lines_(lines_of(snippet.text())) {
        add(start, "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450");
        add(decorations, "OpDecorate %assay_id BuiltIn GlobalInvocationId");
        need("v3uint");
        need("uint_0");
        add(types, R"(%assay_void = OpTypeVoid
%assay_function = OpTypeFunction %assay_void
%assay_to_id = OpTypePointer Input %v3uint
%assay_id = OpVariable %assay_to_id Input)");
        add(code, R"(%assay_main = OpFunction %assay_void None %assay_function
%assay_start = OpLabel
%assay_place = OpLoad %v3uint %assay_id
%assay_row = OpCompositeExtract %uint %assay_place 0)");
        load_inputs();
        std::ranges::for_each(lines_, [this](const Line& line) { paste(line); });
        store_outputs();
        add(code, "OpReturn\nOpFunctionEnd");
        add(start,
            fmt::format(
                "OpEntryPoint GLCompute %assay_main \"main\" %assay_id{}\nOpExecutionMode %assay_main LocalSize {} 1 1",
                interface_, group_size));
    }

    [[nodiscard]] std::pair<std::string, std::map<int, int>> finish() const {
        std::pair<std::string, std::map<int, int>> result("; Version: 1.5\n", {});
        int number = 1;
        for (const auto& section : sections_) {
            for (const auto& [text, origin] : section) {
                result.first.append(text).append("\n");
                result.second[++number] = origin;
            }
        }
        return result;
    }

private:
    enum Section { capabilities, extensions, start, names, decorations, types, code, sections };

    void add(Section section, std::string_view text, int origin = 0) {
        for (const std::string_view line : split(text, '\n')) {
            sections_[section].emplace_back(line, origin);
        }
    }

    void add_once(Section section, const std::string& text) {
        if (added_.insert(text).second) {
            add(section, text);
        }
    }

    void need(std::string_view name) {
        const Scalar* const scalar = scalar_in(name);
        if (scalar == nullptr || std::ranges::count(lines_, name, &Line::result) != 0) {
            return;
        }
        add_once(capabilities,
                 fmt::format("OpCapability {}", scalar->capability.empty() ? "Shader" : scalar->capability));
        add_once(types, fmt::format("%{} = OpType{}", scalar->name, scalar->definition));
        if (name.starts_with('v')) {
            add_once(types, fmt::format("%{} = OpTypeVector %{} {}", name, scalar->name, name[1]));
        } else if (name != scalar->name) {
            std::string value(name.substr(scalar->name.size() + 1));
            std::ranges::replace(value, '_', '.');
            std::ranges::replace(value, 'n', '-');
            add_once(types, fmt::format("%{} = OpConstant %{} {}", name, scalar->name, value));
        }
    }

    /// Leaves the address of the row's cell in %assay_cell_N. Returns the name of its type.
    std::string_view add_column(ValueType type, size_t binding) {
        const Scalar& scalar = scalar_of(type == pred ? u8 : type);
        need(scalar.name);
        if (const unsigned bytes = info(type).bytes(); bytes < sizeof(uint32_t)) {
            add_once(capabilities, fmt::format("OpCapability StorageBuffer{}BitAccess", 8 * bytes));
        }
        add_once(decorations, fmt::format("OpDecorate %assay_{0}s ArrayStride {1}\nOpDecorate %assay_{0}_block "
                                          "Block\nOpMemberDecorate %assay_{0}_block 0 Offset 0",
                                          scalar.name, info(type).bytes()));
        add_once(types, fmt::format(R"(%assay_{0}s = OpTypeRuntimeArray %{0}
%assay_{0}_block = OpTypeStruct %assay_{0}s
%assay_to_{0}_block = OpTypePointer StorageBuffer %assay_{0}_block
%assay_to_{0} = OpTypePointer StorageBuffer %{0})",
                                    scalar.name));
        add(decorations,
            fmt::format("OpDecorate %assay_column_{0} DescriptorSet 0\nOpDecorate %assay_column_{0} Binding {0}",
                        binding));
        add(types, fmt::format("%assay_column_{} = OpVariable %assay_to_{}_block StorageBuffer", binding, scalar.name));
        add(code, fmt::format("%assay_cell_{0} = OpAccessChain %assay_to_{1} %assay_column_{0} %uint_0 %assay_row",
                              binding, scalar.name));
        interface_ += fmt::format(" %assay_column_{}", binding);
        return scalar.name;
    }

    void load_inputs() {
        for (const ParsedSnippet::Variable& variable : parsed(snippet_).variables) {
            const auto& [name, type] = variable.column;
            const std::optional<size_t> binding = find_column(snippet_.inputs(), name);
            add(names, fmt::format("OpName %{0} \"{0}\"", name));
            if (variable.is_input != binding.has_value()) {
                bad_input("--in must name just the ids that are not defined, and {} is {}", in_quotes(name),
                          binding ? "defined" : "left out");
            }
            if (binding && type == pred) {
                need("bool");
                need("uchar_0");
                add(code, fmt::format("%assay_byte_{0} = OpLoad %{1} %assay_cell_{0}\n%{2} = OpINotEqual %bool "
                                      "%assay_byte_{0} %uchar_0",
                                      *binding, add_column(type, *binding), name));
            } else if (binding) {
                add(code, fmt::format("%{} = OpLoad %{} %assay_cell_{}", name, add_column(type, *binding), *binding));
            }
        }
    }

    void store_outputs() {
        size_t binding = snippet_.inputs().size();
        for (const Column& output : snippet_.outputs()) {
            const ValueType type = parsed(snippet_).variable(output.name).column.type;
            add_column(type, binding);
            if (type == pred) {
                need("uchar_0");
                need("uchar_1");
                add(code, fmt::format("%assay_byte_{} = OpSelect %uchar %{} %uchar_1 %uchar_0", binding, output.name));
            }
            add(code, fmt::format("OpStore %assay_cell_{} %{}", binding,
                                  type == pred ? fmt::format("assay_byte_{}", binding) : output.name));
            ++binding;
        }
    }

    void paste(const Line& line) {
        std::ranges::for_each(line.ids, [this](std::string_view id) { need(id); });
        const std::pair<std::string_view, Section> homes[] = {
            {"OpCapability", capabilities},  {"OpExtension", extensions},
            {"OpExtInstImport", extensions}, {"OpName", names},
            {"OpDecorate", decorations},     {"OpType", types},
            {"OpConstant", types},           {"OpUndef", types}};
        const auto* home =
            std::ranges::find_if(homes, [&](const auto& known) { return line.op.starts_with(known.first); });
        add(home == std::end(homes) ? code : home->second, line.text, line.number);
    }

    const Snippet& snippet_;
    std::vector<Line> lines_;
    std::array<std::vector<std::pair<std::string, int>>, sections> sections_;
    std::set<std::string> added_;
    std::string interface_;
};

}  // namespace

void read_instructions(ParsedSnippet& snippet, const SnippetOptions& options) {
    snippet.form = ParsedSnippet::Form::instructions;
    const std::vector<Line> lines = lines_of(snippet.source.text);
    std::set<std::string_view> defined = {"glsl"};
    std::set<std::string_view> used;
    for (const Line& line : lines) {
        defined.insert(line.result);
        snippet.is_per_thread &= line.op.find("Group") == std::string_view::npos &&
                                 line.op.find("Subgroup") == std::string_view::npos &&
                                 line.op.find("Clock") == std::string_view::npos;
    }
    for (const Line& line : lines) {
        for (const std::string_view id :
             line.op == "OpDecorate" || line.op == "OpName" ? std::vector<std::string_view>() : line.ids) {
            if (used.insert(id).second && !defined.contains(id) && scalar_in(id) == nullptr) {
                snippet.variables.push_back({{std::string(id), guessed_operand_type(line)}, "", true});
            }
        }
    }
    for (const std::string& entry : options.inputs.value_or(std::vector<std::string>())) {
        for (ParsedSnippet::Variable& input : snippet.variables) {
            const std::string start = (entry.starts_with('%') ? "%" : "") + input.column.name + ':';
            input.column.type = (entry.starts_with(start) ? find_type(entry.substr(start.size())) : std::nullopt)
                                    .value_or(input.column.type);
        }
    }
    for (const Line& line : lines) {
        if (const Scalar* type = line.result.empty() || line.ids.empty() ? nullptr : scalar_named(line.ids.front())) {
            snippet.variables.push_back(
                {{std::string(line.result), type->type}, "", false, !used.contains(line.result)});
        }
    }
    for (const ParsedSnippet::Variable& variable : snippet.variables) {
        if (!std::ranges::all_of(variable.column.name, is_name_letter)) {
            bad_input("{}: {} is no id; keep to letters, digits and underscores", snippet.source.name,
                      in_quotes(variable.column.name));
        }
    }
}

std::pair<std::string, std::map<int, int>> assembly_for_rows(const Snippet& snippet, uint32_t group_size) {
    return AssemblyWriter(snippet, group_size).finish();
}

}  // namespace assay::spirv
