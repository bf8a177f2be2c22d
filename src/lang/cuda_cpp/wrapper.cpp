#include "lang/cuda_cpp/wrapper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lang/cuda_cpp/compile.hpp"
#include "support/text.hpp"

namespace assay::cuda_cpp {
namespace {

using enum ValueType;

/// Those with a header are classes.
constexpr struct {
    std::string_view name;
    ValueType type;
    std::string_view header;
} known_types[] = {{"float", f32},
                   {"double", f64},
                   {"bool", pred},
                   {"char", s8},
                   {"signed char", s8},
                   {"unsigned char", u8},
                   {"short", s16},
                   {"unsigned short", u16},
                   {"int", s32},
                   {"unsigned", u32},
                   {"long", s64},
                   {"unsigned long", u64},
                   {"long long", s64},
                   {"unsigned long long", u64},
                   {"__half", f16, "cuda_fp16.h"},
                   {"__half2", f16x2, "cuda_fp16.h"},
                   {"__nv_bfloat16", bf16, "cuda_bf16.h"},
                   {"__nv_bfloat162", bf16x2, "cuda_bf16.h"},
                   {"__nv_fp8_e4m3", e4m3, "cuda_fp8.h"},
                   {"__nv_fp8_e5m2", e5m2, "cuda_fp8.h"},
                   {"__nv_fp8x2_e4m3", e4m3x2, "cuda_fp8.h"},
                   {"__nv_fp8x2_e5m2", e5m2x2, "cuda_fp8.h"}};

constexpr std::string_view note_start = "// assay operand ";

// The compiler tells each operand's type, in a comment of the PTX.
constexpr std::string_view operand_code = R"cuda(
namespace assay_ {
#define ASSAY_INLINE __device__ __forceinline__
template <int number, bool is_output, class T> ASSAY_INLINE void note() {
    static_assert(kind<T>::value >= 0, "an operand must be bool, an integer, float, double, or a half, bfloat16 or FP8 type");
    asm volatile("// assay operand %0 %1 %2" :: "n"(number), "n"(int(is_output)), "n"(kind<T>::value));
}
template <int number, class T> ASSAY_INLINE void take(T& value) {
    note<number, false, T>();
    unsigned long long wide = 0;
    unsigned word = 0;
    unsigned short half = 0;
    if constexpr (kind<T>::value == kind<bool>::value) asm volatile("selp.b32 %0, 1, 0, assay_operand_%1;" : "=r"(word) : "n"(number));
    else if constexpr (sizeof(T) == 1) asm volatile("cvt.u32.u8 %0, assay_operand_%1;" : "=r"(word) : "n"(number));
    else if constexpr (sizeof(T) == 2) asm volatile("mov.b16 %0, assay_operand_%1;" : "=h"(half) : "n"(number));
    else if constexpr (sizeof(T) == 4) asm volatile("mov.b32 %0, assay_operand_%1;" : "=r"(word) : "n"(number));
    else asm volatile("mov.b64 %0, assay_operand_%1;" : "=l"(wide) : "n"(number));
    memcpy(&value, sizeof(T) == 8 ? (void*)&wide : sizeof(T) == 2 ? (void*)&half : (void*)&word, sizeof(T));
}
template <int number, class T> ASSAY_INLINE void give(const T& value) {
    note<number, true, T>();
    unsigned long long wide = 0;
    unsigned word = 0;
    unsigned short half = 0;
    memcpy(sizeof(T) == 8 ? (void*)&wide : sizeof(T) == 2 ? (void*)&half : (void*)&word, &value, sizeof(T));
    if constexpr (kind<T>::value == kind<bool>::value) asm volatile("setp.ne.b32 assay_operand_%1, %0, 0;" :: "r"(word), "n"(number));
    else if constexpr (sizeof(T) == 1) asm volatile("cvt.u8.u32 assay_operand_%1, %0;" :: "r"(word), "n"(number));
    else if constexpr (sizeof(T) == 2) asm volatile("mov.b16 assay_operand_%1, %0;" :: "h"(half), "n"(number));
    else if constexpr (sizeof(T) == 4) asm volatile("mov.b32 assay_operand_%1, %0;" :: "r"(word), "n"(number));
    else asm volatile("mov.b64 assay_operand_%1, %0;" :: "l"(wide), "n"(number));
}

template <class T, bool is_output> struct held {
    T value{};
    template <int number> ASSAY_INLINE void start() { if constexpr (!is_output) take<number>(value); }
    template <int number> ASSAY_INLINE void finish() { if constexpr (is_output) give<number>(value); }
    ASSAY_INLINE T& pass() { return value; }
};
template <class T> struct parameter : held<T, false> {};
template <class T> struct parameter<const T&> : held<T, false> {};
template <class T> struct parameter<T&> : held<T, true> {};
template <class T> struct parameter<T*> : held<T, true> { ASSAY_INLINE T* pass() { return &this->value; } };
template <class T> struct parameter<const T*> : held<T, false> { ASSAY_INLINE T* pass() { return &this->value; } };

template <class T> struct is_void { static constexpr bool value = false; };
template <> struct is_void<void> { static constexpr bool value = true; };
template <int number, class R, class... Rest> struct caller {
    template <class F, class... Held> static ASSAY_INLINE void call(F function, Held&... all) {
        if constexpr (is_void<R>::value) function(all.pass()...);
        else give<number>(function(all.pass()...));
    }
};
template <int number, class R, class First, class... Rest> struct caller<number, R, First, Rest...> {
    template <class F, class... Held> static ASSAY_INLINE void call(F function, Held&... all) {
        parameter<First> next;
        next.template start<number>();
        caller<number + 1, R, Rest...>::call(function, all..., next);
        next.template finish<number>();
    }
};
template <class R, class... All> __device__ caller<0, R, All...> caller_of(R (*)(All...));
}
)cuda";

std::string helpers() {
    std::string text =
        "#line 1 \"assay\"\nnamespace assay_ { template <class T> struct kind { static constexpr int value = -1; }; "
        "}\n";
    for (const auto& known : known_types) {
        text += known.header.empty() ? "" : fmt::format("struct {};\n", known.name);
        text += fmt::format("template <> struct assay_::kind<{}> {{ static constexpr int value = {}; }};\n", known.name,
                            &known - known_types);
    }
    return text.append(operand_code);
}

/// They take long to compile, so only those that the code may need.
std::string headers_for(std::string_view code) {
    const auto mentions = [&](std::initializer_list<std::string_view> parts) {
        return std::ranges::any_of(parts, [&](std::string_view part) { return code.find(part) != code.npos; });
    };
    return fmt::format("{}{}{}", mentions({"half"}) ? "#include <cuda_fp16.h>\n" : "",
                       mentions({"bfloat"}) ? "#include <cuda_bf16.h>\n" : "",
                       mentions({"fp8"}) ? "#include <cuda_fp8.h>\n" : "");
}

}  // namespace

std::string kernel_around(const Statements& statements) {
    std::string before;
    std::string after;
    size_t number = 0;
    for (const Declaration& declaration : statements.declarations) {
        for (const std::string& name : declaration.names) {
            before += fmt::format("#line {} \"source\"\n{} {}{{}};", declaration.line, declaration.type, name);
            (declaration.is_output ? after : before) +=
                fmt::format(" assay_::{}<{}>({});", declaration.is_output ? "give" : "take", number++, name);
            before += '\n';
        }
    }
    const int last_line = static_cast<int>(std::ranges::count(statements.body, '\n')) + 1;
    return fmt::format("{}{}{}{}extern \"C\" __global__ void {}() {{\n{}[&] {{\n{}{}\n#line {}\n;}}();{}}}\n",
                       headers_for(before + statements.body), own_lines, statements.includes, helpers(), kernel_name,
                       before, own_lines, statements.body, last_line, after);
}

std::string kernel_around_function(const std::string& file_text, const std::string& function) {
    return fmt::format(R"({0}{1}{2}
{3}extern "C" __global__ void {4}() {{
    decltype(assay_::caller_of(&{5}))::call([](auto&&... all) {{ return {5}(all...); }});
}}
)",
                       headers_for(bare_code(file_text)), own_lines, without_main(file_text), helpers(), kernel_name,
                       function);
}

std::vector<Operand> operands_in(std::string_view ptx) {
    std::map<size_t, Operand> by_number;
    for (const std::string_view line : split(ptx, '\n')) {
        if (trim(line).starts_with(note_start)) {
            const std::vector<std::string_view> fields = words(trim(line).substr(note_start.size()));
            const size_t number = whole_number(fields.at(0)).value();
            by_number[number] = {number, fields.at(1) == "1",
                                 known_types[whole_number(fields.at(2)).value() % std::size(known_types)].type};
        }
    }
    std::vector<Operand> operands;
    for (const auto& [number, operand] : by_number) {
        operands.push_back(operand);
    }
    return operands;
}

}  // namespace assay::cuda_cpp
