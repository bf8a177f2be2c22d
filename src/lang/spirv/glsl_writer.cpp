#include "lang/spirv/glsl_writer.hpp"

#include <algorithm>

#include "number/columns.hpp"

namespace assay::spirv {
namespace {

using enum ValueType;

constexpr GlslType types[] = {
    {"float", f32, "uintBitsToFloat({})", "floatBitsToUint({})"},
    {"float32_t", f32, "uintBitsToFloat({})", "floatBitsToUint({})"},
    {"double", f64, "uint64BitsToDouble({})", "doubleBitsToUint64({})"},
    {"float64_t", f64, "uint64BitsToDouble({})", "doubleBitsToUint64({})"},
    {"float16_t", f16, "uint16BitsToFloat16(uint16_t({}))", "uint(float16BitsToUint16({}))"},
    {"f16vec2", f16x2, "unpackFloat2x16({})", "packFloat2x16({})"},
    {"bool", pred, "{} != 0u", "uint({})"},
    {"int", s32, "int({})", "uint({})"},
    {"uint", u32, "{}", "{}"},
    {"int8_t", s8, "int8_t({})", "uint(uint8_t({}))"},
    {"uint8_t", u8, "uint8_t({})", "uint({})"},
    {"int16_t", s16, "int16_t({})", "uint(uint16_t({}))"},
    {"uint16_t", u16, "uint16_t({})", "uint({})"},
    {"int32_t", s32, "int({})", "uint({})"},
    {"uint32_t", u32, "{}", "{}"},
    {"int64_t", s64, "int64_t({})", "uint64_t({})"},
    {"uint64_t", u64, "{}", "{}"},
};

}  // namespace

const GlslType* find_glsl_type(std::string_view name) {
    const auto* found = std::ranges::find(types, name, &GlslType::name);
    return found == std::end(types) ? nullptr : found;
}

// An extension costs a capability only if it is used.
std::string glsl_header(uint32_t group_size) {
    std::string text = "#version 460\n";
    for (const char* name :
         {"explicit_arithmetic_types", "8bit_storage", "16bit_storage", "atomic_int64", "subgroup_extended_types_int8",
          "subgroup_extended_types_int16", "subgroup_extended_types_int64", "subgroup_extended_types_float16"}) {
        text += fmt::format("#extension GL_EXT_shader_{} : enable\n", name);
    }
    for (const char* name :
         {"basic", "vote", "arithmetic", "ballot", "shuffle", "shuffle_relative", "clustered", "quad"}) {
        text += fmt::format("#extension GL_KHR_shader_subgroup_{} : enable\n", name);
    }
    return text + fmt::format("layout(local_size_x = {}) in;\n", group_size);
}

std::string side_function(const Snippet& snippet, int number, bool is_alone) {
    const ParsedSnippet& code = parsed(snippet);
    std::vector<std::string> words;
    std::vector<std::string> operands;
    std::vector<std::string> arguments;
    std::string before;
    std::string after;
    for (const Column& input : snippet.inputs()) {
        words.push_back(fmt::format("{} in_{}", word_type(input.type), words.size()));
    }
    for (const ParsedSnippet::Variable& variable : code.variables) {
        const GlslType& type = *find_glsl_type(variable.type_name);
        const std::optional<size_t> input = find_column(snippet.inputs(), variable.column.name);
        const std::string bits = input ? fmt::format("in_{}", *input) : fmt::format("{}(0)", word_type(type.type));
        operands.push_back(fmt::format("inout {} {}", type.name, variable.column.name));
        const std::string& value = arguments.emplace_back(fmt::format("value_{}", arguments.size()));
        before += fmt::format("    {} {} = {};\n", type.name, value, fmt::format(fmt::runtime(type.from_bits), bits));
        if (const std::optional<size_t> output = find_column(snippet.outputs(), variable.column.name)) {
            after += fmt::format("    out_{} = {};\n", *output, fmt::format(fmt::runtime(type.to_bits), value));
        }
    }
    for (size_t output = 0; output < snippet.outputs().size(); ++output) {
        words.push_back(fmt::format("out {} out_{}", word_type(snippet.outputs()[output].type), output));
    }

    // Beside another snippet, or a sweep's own functions, the snippet's need other names.
    std::string renames;
    std::string old_names;
    for (const std::string& function : is_alone ? std::vector<std::string>() : code.functions) {
        renames += fmt::format("#define {0} assay_{1}_{0}\n", function, number);
        old_names += fmt::format("#undef {}\n", function);
    }
    return fmt::format(R"({0}#line 1 {1}
{2}
#line 1 {1}
void assay_body_{1}({3}) {{ {4}
;}}
{9}#line 1 0
void assay_side_{1}({5}) {{
{6}    assay_body_{1}({7});
{8}}}
)",
                       renames, number, code.globals, fmt::join(operands, ", "), code.body, fmt::join(words, ", "),
                       before, fmt::join(arguments, ", "), after, old_names);
}

std::string glsl_for_rows(const Snippet& snippet, uint32_t group_size) {
    std::string buffers;
    std::string results;
    std::string stores;
    std::vector<std::string> arguments;
    for (const std::vector<Column>* columns : {&snippet.inputs(), &snippet.outputs()}) {
        for (const Column& column : *columns) {
            const bool is_input = columns == &snippet.inputs();
            const std::string stored = fmt::format("uint{}_t", 8 * info(column.type).bytes());
            const std::string cell = fmt::format("assay_column_{}[gl_GlobalInvocationID.x]", arguments.size());
            buffers += fmt::format("layout(binding = {0}) {1} buffer assay_buffer_{0} {{ {2} assay_column_{0}[]; }};\n",
                                   arguments.size(), is_input ? "readonly" : "writeonly", stored);
            const std::string& argument =
                arguments.emplace_back(is_input ? fmt::format("{}({})", word_type(column.type), cell)
                                                : fmt::format("result_{}", arguments.size()));
            results += is_input ? "" : fmt::format("    {} {};\n", word_type(column.type), argument);
            stores += is_input ? "" : fmt::format("    {} = {}({});\n", cell, stored, argument);
        }
    }
    return fmt::format("{}{}{}void main() {{\n{}    assay_side_1({});\n{}}}\n", glsl_header(group_size),
                       side_function(snippet, 1, true), buffers, results, fmt::join(arguments, ", "), stores);
}

}  // namespace assay::spirv
