#include "lang/spirv/undefined.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <map>
#include <optional>

namespace assay::spirv {
namespace {

using spv::Op;

struct Gap {
    std::string_view instruction;
    std::string_view operands;
};

constexpr std::string_view by_zero = "a divisor of 0";
constexpr std::string_view long_shift = "a count that is not below the width";
constexpr std::string_view long_field = "a field that ends past the width";
constexpr std::string_view too_large = "a NaN or a number out of range";
constexpr std::string_view no_such_thread = "a thread that takes no part";

const std::map<Op, Gap> core_gaps = {
    {Op::OpUndef, {"OpUndef", "every use"}},
    {Op::OpUDiv, {"OpUDiv", by_zero}},
    {Op::OpUMod, {"OpUMod", by_zero}},
    {Op::OpSDiv, {"OpSDiv", "a divisor of 0, or an overflow"}},
    {Op::OpSRem, {"OpSRem", "a negative operand or a divisor of 0"}},
    {Op::OpSMod, {"OpSMod", "a negative operand or a divisor of 0"}},
    {Op::OpFRem, {"OpFRem", by_zero}},
    {Op::OpFMod, {"OpFMod", by_zero}},
    {Op::OpShiftLeftLogical, {"OpShiftLeftLogical", long_shift}},
    {Op::OpShiftRightLogical, {"OpShiftRightLogical", long_shift}},
    {Op::OpShiftRightArithmetic, {"OpShiftRightArithmetic", long_shift}},
    {Op::OpBitFieldInsert, {"OpBitFieldInsert", long_field}},
    {Op::OpBitFieldSExtract, {"OpBitFieldSExtract", long_field}},
    {Op::OpBitFieldUExtract, {"OpBitFieldUExtract", long_field}},
    {Op::OpConvertFToU, {"OpConvertFToU", too_large}},
    {Op::OpConvertFToS, {"OpConvertFToS", too_large}},
    {Op::OpVectorExtractDynamic, {"OpVectorExtractDynamic", "an index out of range"}},
    {Op::OpGroupNonUniformBroadcast, {"OpGroupNonUniformBroadcast", no_such_thread}},
    {Op::OpGroupNonUniformShuffle, {"OpGroupNonUniformShuffle", no_such_thread}},
    {Op::OpGroupNonUniformShuffleXor, {"OpGroupNonUniformShuffleXor", no_such_thread}},
    {Op::OpGroupNonUniformShuffleUp, {"OpGroupNonUniformShuffleUp", no_such_thread}},
    {Op::OpGroupNonUniformShuffleDown, {"OpGroupNonUniformShuffleDown", no_such_thread}},
};

const std::map<uint32_t, Gap> glsl_gaps = {
    {GLSLstd450Round, {"Round", "a tie"}},
    {GLSLstd450FSign, {"FSign", "a NaN"}},
    {GLSLstd450Asin, {"Asin", "a magnitude above 1"}},
    {GLSLstd450Acos, {"Acos", "a magnitude above 1"}},
    {GLSLstd450Acosh, {"Acosh", "a number below 1"}},
    {GLSLstd450Atanh, {"Atanh", "a magnitude from 1 up"}},
    {GLSLstd450Atan2, {"Atan2", "two zeros"}},
    {GLSLstd450Pow, {"Pow", "a base that is not above 0"}},
    {GLSLstd450Log, {"Log", "a number that is not above 0"}},
    {GLSLstd450Log2, {"Log2", "a number that is not above 0"}},
    {GLSLstd450Sqrt, {"Sqrt", "a negative number"}},
    {GLSLstd450InverseSqrt, {"InverseSqrt", "a number that is not above 0"}},
    {GLSLstd450FMin, {"FMin", "a NaN"}},
    {GLSLstd450FMax, {"FMax", "a NaN"}},
    {GLSLstd450FClamp, {"FClamp", "a NaN, or limits out of order"}},
    {GLSLstd450NClamp, {"NClamp", "limits out of order"}},
    {GLSLstd450UClamp, {"UClamp", "limits out of order"}},
    {GLSLstd450SClamp, {"SClamp", "limits out of order"}},
    {GLSLstd450SmoothStep, {"SmoothStep", "edges out of order"}},
    {GLSLstd450Frexp, {"Frexp", "an infinity or a NaN"}},
    {GLSLstd450FrexpStruct, {"FrexpStruct", "an infinity or a NaN"}},
    {GLSLstd450Ldexp, {"Ldexp", "an overflow"}},
};

/// Knows enough of a module's integers to pass over a constant divisor, and a count that is constant or masked.
class Bounds {
public:
    void add(const Instruction& instruction) {
        if (instruction.op == Op::OpTypeInt) {
            widths_[instruction[0]] = instruction[1];
        } else if (instruction.op == Op::OpConstant && widths_.contains(instruction[0])) {
            largest_[instruction[1]] = constants_[instruction[1]] = instruction[2] | uint64_t{instruction[3]} << 32;
        } else if (instruction.op == Op::OpBitwiseAnd) {
            largest_[instruction[1]] = std::min(largest(instruction[2]), largest(instruction[3]));
        }
    }

    [[nodiscard]] bool is_always_defined(const Instruction& instruction) const {
        const auto width = widths_.find(instruction[0]);
        const auto constant = constants_.find(instruction[3]);
        const bool is_positive = constant != constants_.end() && constant->second != 0 && constant->second <= INT32_MAX;
        switch (instruction.op) {
            case Op::OpUDiv:
            case Op::OpUMod:
            case Op::OpSDiv: return is_positive;
            case Op::OpShiftLeftLogical:
            case Op::OpShiftRightLogical:
            case Op::OpShiftRightArithmetic: return width != widths_.end() && largest(instruction[3]) < width->second;
            default: return false;
        }
    }

private:
    [[nodiscard]] uint64_t largest(uint32_t id) const {
        const auto found = largest_.find(id);
        return found == largest_.end() ? UINT64_MAX : found->second;
    }

    std::map<uint32_t, uint32_t> widths_;
    std::map<uint32_t, uint64_t> constants_;
    std::map<uint32_t, uint64_t> largest_;
};

}  // namespace

std::vector<std::string> undefined_results(const Words& words) {
    std::vector<std::string> warnings;
    std::optional<uint32_t> glsl;
    Bounds bounds;
    const auto warn_of = [&](const auto& gaps, auto key) {
        if (const auto gap = gaps.find(key); gap != gaps.end()) {
            std::string text =
                fmt::format("the result of {} is undefined for {}, so there the answer is only this driver's",
                            gap->second.instruction, gap->second.operands);
            if (std::ranges::count(warnings, text) == 0) {
                warnings.push_back(std::move(text));
            }
        }
    };
    for (const Instruction& instruction : instructions_of(words)) {
        bounds.add(instruction);
        if (instruction.op == Op::OpExtInstImport && instruction.text(1) == "GLSL.std.450") {
            glsl = instruction[0];
        } else if (instruction.op == Op::OpExtInst && instruction[2] == glsl) {
            warn_of(glsl_gaps, instruction[3]);
        } else if (!bounds.is_always_defined(instruction)) {
            warn_of(core_gaps, instruction.op);
        }
    }
    return warnings;
}

}  // namespace assay::spirv
