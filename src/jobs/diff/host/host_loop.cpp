#include "jobs/diff/host/host_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace assay {
namespace {

constexpr std::string_view prelude = R"(
#include <stdint.h>
#ifndef __FLT16_MAX__
#define _Float16 uint16_t
#endif
#ifdef __cplusplus
template <bool, class A, class> struct assay_pick { typedef A type; };
template <class A, class B> struct assay_pick<false, A, B> { typedef B type; };
template <class Signature> constexpr bool assay_fits = requires(Signature* pointer) { pointer = &ASSAY_FUNCTION; };
#define ASSAY_PICK(first, A, B) assay_pick<first, A, B>::type
#define ASSAY_FITS(...) assay_fits<__VA_ARGS__>
#define ASSAY_ASSERT static_assert
#define ASSAY_EXPORT extern "C" __attribute__((visibility("default")))
#define ASSAY_NOEXCEPT noexcept
#define ASSAY_BOOL bool
#else
#define ASSAY_PICK(first, A, B) __typeof__(__builtin_choose_expr(first, (A){0}, (B){0}))
#define ASSAY_FITS(...) __builtin_types_compatible_p(__typeof__(ASSAY_FUNCTION), __VA_ARGS__)
#define ASSAY_ASSERT _Static_assert
#define ASSAY_EXPORT __attribute__((visibility("default")))
#define ASSAY_NOEXCEPT
#define ASSAY_BOOL _Bool
#endif
)";

// A row's inputs are noted before its call, and ASSAY_SETTLE keeps the compiler from moving work to another row's turn.
// Results are stored a batch at a time, as stores that alternate between two cache lines go at half the rate.
constexpr std::string_view loop = R"(
#define ASSAY_SETTLE(bits) __asm__ __volatile__("" : "+r"(bits) : : "memory")
enum {{ assay_batch = 8 }};

static __inline__ __attribute__((always_inline)) __SIZE_TYPE__ assay_batches(
    const void* const* assay_inputs, void* const* assay_outputs, __SIZE_TYPE__ assay_row, __SIZE_TYPE__ assay_rows,
    volatile uint64_t* assay_notes, unsigned assay_lanes) {{
    {columns}
    for (; assay_row + assay_lanes <= assay_rows; assay_row += assay_lanes) {{
        #pragma GCC unroll 8
        for (unsigned assay_lane = 0; assay_lane < assay_lanes; ++assay_lane) {{ {call} }}
        #pragma GCC unroll 8
        for (unsigned assay_lane = 0; assay_lane < assay_lanes; ++assay_lane) {{ {stores} }}
    }}
    return assay_row;
}}

ASSAY_EXPORT void {name}(const void* const* assay_inputs, void* const* assay_outputs, __SIZE_TYPE__ assay_rows,
                         volatile uint64_t* assay_notes) ASSAY_NOEXCEPT {{
    const __SIZE_TYPE__ assay_done = assay_batches(assay_inputs, assay_outputs, 0, assay_rows, assay_notes, assay_batch);
    assay_batches(assay_inputs, assay_outputs, assay_done, assay_rows, assay_notes, 1);
}}
)";

std::string bits_type(ValueType type) {
    return fmt::format("uint{}_t", 8 * info(type).bytes());
}

/// The C types that an operand may have: its own, its bits, and any others.
std::vector<std::string> choices_for(ValueType type) {
    using enum ValueType;
    static const std::map<ValueType, const char*> floats = {
        {f16, "_Float16"}, {tf32, "float"}, {f32, "float"}, {f64, "double"}};
    const std::string bits = bits_type(type);
    if (type == pred) {
        return {"ASSAY_BOOL", bits, "int", "unsigned"};
    }
    std::vector<std::string> choices = {bits, bits};
    if (floats.contains(type)) {
        choices.front() = floats.at(type);
    } else if (info(type).elements == 1 && info(type).kind != ValueKind::floating) {
        const bool is_signed = info(type).kind == ValueKind::signed_integer;
        choices.insert(is_signed ? choices.erase(choices.begin()) : choices.end(), bits.substr(1));
    }
    if (info(type).bits == 64) {
        choices.emplace_back("unsigned long long");
        choices.resize(choices.size() + (type == f64 ? 0 : 1), "long long");
    }
    return choices;
}

/// Inputs, then outputs.
std::vector<Column> operands_of(const Snippet& snippet) {
    std::vector<Column> operands = snippet.inputs();
    operands.insert(operands.end(), snippet.outputs().begin(), snippet.outputs().end());
    return operands;
}

/// A choice for each operand.
using Form = std::vector<size_t>;

/// Every mixture if there are few, else only the two pure forms.
std::vector<Form> forms_of(const std::vector<Column>& operands) {
    constexpr size_t most_forms = 1024;
    std::vector<Form> forms = {{}};
    for (const Column& operand : operands) {
        std::vector<Form> longer;
        for (const Form& form : forms) {
            for (size_t choice = 0; choice < choices_for(operand.type).size(); ++choice) {
                longer.emplace_back(form).push_back(choice);
            }
        }
        if (longer.size() > most_forms) {
            return {Form(operands.size(), 0), Form(operands.size(), 1)};
        }
        forms = std::move(longer);
    }
    return forms;
}

std::string declaration(const std::string& name, const Snippet& snippet, const Form& form) {
    const std::vector<Column> operands = operands_of(snippet);
    std::vector<std::string> parameters;
    std::string result = "void";
    for (size_t index = 0; index < operands.size(); ++index) {
        const std::string type = choices_for(operands[index].type)[form[index]];
        const bool is_output = index >= snippet.inputs().size();
        if (is_output && snippet.outputs().size() == 1) {
            result = type;
        } else {
            parameters.push_back(type + (is_output ? "*" : ""));
        }
    }
    return fmt::format("{} {}({})", result, name,
                       parameters.empty() ? "void" : fmt::format("{}", fmt::join(parameters, ", ")));
}

/// Defines assay_type_N for each operand.
std::string type_definitions(const Snippet& snippet) {
    const std::vector<Column> operands = operands_of(snippet);
    const std::vector<Form> forms = forms_of(operands);
    std::string text = "enum { assay_form =\n";
    for (size_t number = 0; number < forms.size(); ++number) {
        text += fmt::format("ASSAY_FITS({}) ? {} :\n", declaration("", snippet, forms[number]), number);
    }
    text += fmt::format("-1 }};\nASSAY_ASSERT(assay_form >= 0, \"{}\");\n", wrong_signature_mark);
    for (size_t index = 0; index < operands.size(); ++index) {
        const std::vector<std::string> choices = choices_for(operands[index].type);
        text += fmt::format("typedef {} assay_type_{}_0;\n", choices.front(), index);
        for (size_t choice = 1; choice < choices.size(); ++choice) {
            std::string is_chosen = "0";
            for (size_t number = 0; number < forms.size(); ++number) {
                is_chosen += forms[number][index] == choice ? fmt::format(" || assay_form == {}", number) : "";
            }
            text += fmt::format("typedef ASSAY_PICK(({0}), {1}, assay_type_{2}_{3}) assay_type_{2}_{4};\n", is_chosen,
                                choices[choice], index, choice - 1, choice);
        }
        text += fmt::format("typedef assay_type_{0}_{1} assay_type_{0};\n", index, choices.size() - 1);
    }
    return text;
}

}  // namespace

std::string host_prototype(const std::string& function, const Snippet& snippet, bool as_bits) {
    std::string text = declaration(function, snippet, Form(operands_of(snippet).size(), as_bits ? 1 : 0));
    for (size_t at = 0; (at = text.find("ASSAY_BOOL")) != std::string::npos;) {
        text.replace(at, std::string_view("ASSAY_BOOL").size(), "bool");
    }
    return text;
}

std::string host_loop(const std::string& function, const Snippet& snippet) {
    const std::vector<Column> operands = operands_of(snippet);
    const size_t inputs = snippet.inputs().size();
    const bool returns_output = snippet.outputs().size() == 1;
    std::string columns;
    std::string before_call;
    std::string after_call;
    std::string stores;
    std::vector<std::string> arguments;
    for (size_t index = 0; index < operands.size(); ++index) {
        const std::string bits = bits_type(operands[index].type);
        // A union holds each value, and is wider than the column only for a predicate.
        const bool is_predicate = operands[index].type == ValueType::pred;
        before_call += fmt::format("union {{ {0} bits; assay_type_{1} value; }} assay_{1} = {{0}};\n",
                                   is_predicate ? "uint32_t" : bits, index);
        if (index < inputs) {
            columns += fmt::format("const {0}* assay_column_{1} = (const {0}*)assay_inputs[{1}];\n", bits, index);
            before_call += fmt::format(R"(assay_notes[{0}] = assay_{0}.bits = assay_column_{0}[assay_row + assay_lane];
ASSAY_SETTLE(assay_{0}.bits);
)",
                                       index);
            arguments.push_back(fmt::format("assay_{}.value", index));
            continue;
        }
        columns += fmt::format(
            "volatile {0}* assay_column_{1} = ({0}*)assay_outputs[{2}];\n{0} assay_held_{1}[assay_batch];\n", bits,
            index, index - inputs);
        after_call +=
            fmt::format("assay_held_{0}[assay_lane] = assay_{0}.{1};\nASSAY_SETTLE(assay_held_{0}[assay_lane]);\n",
                        index, is_predicate ? "value != 0" : "bits");
        stores += fmt::format("assay_column_{0}[assay_row + assay_lane] = assay_held_{0}[assay_lane];\n", index);
        if (!returns_output) {
            arguments.push_back(fmt::format("&assay_{}.value", index));
        }
    }
    const std::string call = fmt::format("{}{}ASSAY_FUNCTION({});\n{}", before_call,
                                         returns_output ? fmt::format("assay_{}.value = ", inputs) : "",
                                         fmt::join(arguments, ", "), after_call);
    return fmt::format("#define ASSAY_FUNCTION {}{}{}", function, prelude, type_definitions(snippet)) +
           fmt::format(loop, fmt::arg("name", host_loop_name), fmt::arg("columns", columns), fmt::arg("call", call),
                       fmt::arg("stores", stores));
}

}  // namespace assay
