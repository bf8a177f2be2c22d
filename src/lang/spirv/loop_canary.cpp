#include "lang/spirv/loop_canary.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <utility>

namespace assay::spirv {
namespace {

using spv::Op;

constexpr size_t version_word = 1;
constexpr size_t bound_word = 3;

template <typename Enum>
constexpr uint32_t word(Enum value) {
    return static_cast<uint32_t>(value);
}

class CanaryWriter {
public:
    CanaryWriter(const Words& words, uint64_t address)
        : words_(words), instructions_(instructions_of(words)), address_(address), next_id_(words[bound_word]) {}

    Words write() {
        for (const Instruction& entry : instructions_) {
            if (entry.op == Op::OpEntryPoint && !wrappers_.contains(entry[1])) {
                wrappers_[entry[1]] = add_wrapper(entry[1]);
            }
        }
        Words result(words_.begin(), words_.begin() + header_words);
        result[bound_word] = next_id_;
        for (const spv::Capability capability :
             {spv::Capability::Int64, spv::Capability::PhysicalStorageBufferAddresses}) {
            Instruction{Op::OpCapability, Words{word(capability)}}.add_to(result);
        }
        std::ranges::for_each(instructions_, [&](const Instruction& instruction) { copy(instruction, result); });
        result.insert(result.end(), code_.begin(), code_.end());
        return result;
    }

private:
    void copy(const Instruction& instruction, Words& result) {
        constexpr uint32_t first_version_with_addresses = 0x10500;
        using namespace std::string_view_literals;
        constexpr std::string_view extension = "SPV_KHR_physical_storage_buffer\0"sv;
        if (instruction.op != Op::OpCapability && !std::exchange(is_past_capabilities_, true) &&
            words_[version_word] < first_version_with_addresses) {
            Instruction{Op::OpExtension, words_of(extension)}.add_to(result);
        }
        Words operands(instruction.operands.begin(), instruction.operands.end());
        if (instruction.op == Op::OpMemoryModel) {
            operands[0] = word(spv::AddressingModel::PhysicalStorageBuffer64);
        } else if (instruction.op == Op::OpEntryPoint) {
            operands[1] = wrappers_.at(operands[1]);
        } else if (instruction.op == Op::OpExecutionMode || instruction.op == Op::OpExecutionModeId) {
            operands[0] = wrappers_.at(operands[0]);
        } else if (instruction.op == Op::OpFunction) {
            result.insert(result.end(), declarations_.begin(), declarations_.end());
            declarations_.clear();
        }
        Instruction{instruction.op, operands}.add_to(result);
    }

    /// A module may have each type only once.
    uint32_t type(Op op, const Words& operands) {
        for (const std::vector<Instruction>& list : {instructions_, declared()}) {
            for (const Instruction& known : list) {
                if (known.op == op && std::ranges::equal(known.operands.subspan(1), operands)) {
                    return known[0];
                }
            }
        }
        Words all = {next_id_};
        all.insert(all.end(), operands.begin(), operands.end());
        Instruction{op, all}.add_to(declarations_);
        types_.emplace_back(op, std::move(all));
        return next_id_++;
    }

    [[nodiscard]] std::vector<Instruction> declared() const {
        std::vector<Instruction> list;
        for (const auto& [op, operands] : types_) {
            list.push_back({op, operands});
        }
        return list;
    }

    /// Adds an instruction that has a result.
    uint32_t value(Words& section, Op op, uint32_t result_type, const Words& operands) {
        Words all = {result_type, next_id_};
        all.insert(all.end(), operands.begin(), operands.end());
        Instruction{op, all}.add_to(section);
        return next_id_++;
    }

    void add(Op op, const Words& operands) { Instruction{op, operands}.add_to(code_); }

    uint32_t pointer_to_member(size_t offset) {
        const uint64_t address = address_ + offset;
        const uint32_t number = value(declarations_, Op::OpConstant, type(Op::OpTypeInt, {64, 0}),
                                      {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)});
        const uint32_t pointer =
            type(Op::OpTypePointer, {word(spv::StorageClass::PhysicalStorageBuffer), type(Op::OpTypeInt, {32, 0})});
        return value(code_, Op::OpConvertUToPtr, pointer, {number});
    }

    uint32_t add_wrapper(uint32_t kernel) {
        constexpr uint32_t aligned = word(spv::MemoryAccessMask::Aligned);
        constexpr uint32_t alignment = alignof(LoopCanary);
        const uint32_t nothing = type(Op::OpTypeVoid, {});
        const uint32_t truth = type(Op::OpTypeBool, {});
        const uint32_t count = type(Op::OpTypeInt, {32, 0});
        const uint32_t zero = value(declarations_, Op::OpConstant, count, {0});
        const uint32_t one = value(declarations_, Op::OpConstant, count, {1});
        const auto [start, head, body, after, report, end] =
            std::array{next_id_++, next_id_++, next_id_++, next_id_++, next_id_++, next_id_++};
        const uint32_t done = next_id_++;

        const uint32_t wrapper = value(code_, Op::OpFunction, nothing, {0, type(Op::OpTypeFunction, {nothing})});
        add(Op::OpLabel, {start});
        value(code_, Op::OpFunctionCall, nothing, {kernel});
        const auto member = [&](size_t offset) {
            return value(code_, Op::OpLoad, count, {pointer_to_member(offset), aligned, alignment});
        };
        const uint32_t rounds = member(offsetof(LoopCanary, rounds));
        const uint32_t expected = member(offsetof(LoopCanary, expected_rounds));
        add(Op::OpBranch, {head});

        add(Op::OpLabel, {head});
        const uint32_t before = value(code_, Op::OpPhi, count, {zero, start, done, body});
        add(Op::OpIAdd, {count, done, before, one});
        const uint32_t goes_on = value(code_, Op::OpULessThan, truth, {done, rounds});
        add(Op::OpLoopMerge, {after, body, word(spv::LoopControlMask::DontUnroll)});
        add(Op::OpBranchConditional, {goes_on, body, after});
        add(Op::OpLabel, {body});
        add(Op::OpBranch, {head});

        add(Op::OpLabel, {after});
        const uint32_t is_short = value(code_, Op::OpINotEqual, truth, {done, expected});
        add(Op::OpSelectionMerge, {end, 0});
        add(Op::OpBranchConditional, {is_short, report, end});
        add(Op::OpLabel, {report});
        add(Op::OpStore, {pointer_to_member(offsetof(LoopCanary, was_cut_short)), one, aligned, alignment});
        add(Op::OpBranch, {end});
        add(Op::OpLabel, {end});
        add(Op::OpReturn, {});
        add(Op::OpFunctionEnd, {});
        return wrapper;
    }

    const Words& words_;
    std::vector<Instruction> instructions_;
    uint64_t address_;
    uint32_t next_id_;
    std::map<uint32_t, uint32_t> wrappers_;  // By the kernel's function.
    std::vector<std::pair<Op, Words>> types_;
    Words declarations_;
    Words code_;
    bool is_past_capabilities_ = false;
};

}  // namespace

Words with_loop_canary(const Words& words, uint64_t canary_address) {
    const bool has_loop = std::ranges::count(instructions_of(words), Op::OpLoopMerge, &Instruction::op) != 0;
    return has_loop ? CanaryWriter(words, canary_address).write() : words;
}

}  // namespace assay::spirv
