#include "lang/spirv/reflection.hpp"

#include <algorithm>
#include <utility>

namespace assay::spirv {
namespace {

using spv::Decoration;
using spv::Op;
using spv::StorageClass;

class Reflector {
public:
    explicit Reflector(const Words& words) : instructions_(instructions_of(words)) {
        for (const Instruction& instruction : instructions_) {
            note(instruction);
        }
    }

    Reflection finish() {
        constexpr size_t name_operand = 2;
        const auto is_kernel = [](const Instruction& instruction) {
            return instruction.op == Op::OpEntryPoint &&
                   spv::ExecutionModel(instruction[0]) == spv::ExecutionModel::GLCompute;
        };
        const bool has_several = std::ranges::count_if(instructions_, is_kernel) > 1;
        for (const Instruction& instruction : instructions_) {
            if (is_kernel(instruction)) {
                EntryPoint& kernel = result_.kernels.emplace_back(EntryPoint{{instruction.text(name_operand)}});
                const size_t first_used = name_operand + kernel.signature.name.size() / sizeof(uint32_t) + 1;
                read_variables(kernel, has_several ? std::optional(instruction.operands.subspan(
                                                         std::min(first_used, instruction.operands.size())))
                                                   : std::nullopt);
                read_modes(kernel, instruction[1]);
            }
        }
        return std::move(result_);
    }

private:
    static constexpr uint32_t whole = UINT32_MAX;  // In place of a member's number.

    void note(const Instruction& instruction) {
        switch (instruction.op) {
            case Op::OpCapability: result_.capabilities.insert(spv::Capability(instruction[0])); break;
            case Op::OpExtension: result_.extensions.insert(instruction.text(0)); break;
            case Op::OpName: names_[{instruction[0], whole}] = instruction.text(1); break;
            case Op::OpMemberName: names_[{instruction[0], instruction[1]}] = instruction.text(2); break;
            case Op::OpDecorate:
                decorations_[{instruction[0], whole, Decoration(instruction[1])}] = instruction[2];
                break;
            case Op::OpMemberDecorate:
                decorations_[{instruction[0], instruction[1], Decoration(instruction[2])}] = instruction[3];
                break;
            default:
                if (instruction.op >= Op::OpTypeVoid && instruction.op <= Op::OpTypePipe) {
                    definitions_[instruction[0]] = instruction;
                } else if (instruction.op >= Op::OpConstantTrue && instruction.op <= Op::OpSpecConstantOp) {
                    definitions_[instruction[1]] = instruction;
                }
        }
    }

    [[nodiscard]] Instruction definition(uint32_t id) const {
        return definitions_.contains(id) ? definitions_.at(id) : Instruction{};
    }

    [[nodiscard]] std::optional<uint32_t> decoration(uint32_t id, Decoration kind, uint32_t member = whole) const {
        const auto found = decorations_.find({id, member, kind});
        return found == decorations_.end() ? std::nullopt : std::optional(found->second);
    }

    /// An array whose length is worked out at specialisation counts as empty.
    [[nodiscard]] uint64_t bytes_of(uint32_t id, unsigned depth = 0) const {
        constexpr unsigned deepest = 16;
        const Instruction type = depth > deepest ? Instruction{} : definition(id);
        uint64_t end = 0;
        switch (type.op) {
            case Op::OpTypeBool: return sizeof(uint32_t);
            case Op::OpTypeInt:
            case Op::OpTypeFloat: return type[1] / 8;
            case Op::OpTypePointer: return sizeof(DeviceAddress);
            case Op::OpTypeVector:
            case Op::OpTypeMatrix: return bytes_of(type[1], depth + 1) * type[2];
            case Op::OpTypeArray:
                end = definition(type[2]).op == Op::OpSpecConstantOp ? 0 : definition(type[2])[2];
                return end * decoration(id, Decoration::ArrayStride).value_or(bytes_of(type[1], depth + 1));
            case Op::OpTypeStruct:
                for (uint32_t member = 0; member + 1 < type.operands.size(); ++member) {
                    end = std::max(end, decoration(id, Decoration::Offset, member).value_or(end) +
                                            member_bytes(id, member, depth + 1));
                }
                return end;
            default: return 0;
        }
    }

    [[nodiscard]] uint64_t member_bytes(uint32_t structure, uint32_t member, unsigned depth = 0) const {
        const Instruction type = definition(definition(structure)[member + 1]);
        const std::optional<uint32_t> stride = decoration(structure, Decoration::MatrixStride, member);
        if (type.op == Op::OpTypeMatrix && stride) {
            return uint64_t{*stride} *
                   (decoration(structure, Decoration::RowMajor, member) ? definition(type[1])[2] : type[2]);
        }
        return bytes_of(type[0], depth);
    }

    [[nodiscard]] std::optional<ValueType> element_of(uint32_t block) const {
        const Instruction array = definition(definition(block)[1]);
        const Instruction scalar = definition(array[1]);
        const bool is_plain = definition(block).operands.size() == 2 && array.op == Op::OpTypeRuntimeArray &&
                              decoration(block, Decoration::Offset, 0) == 0U &&
                              decoration(array[0], Decoration::ArrayStride) == scalar[1] / 8;
        if (!is_plain || (scalar.op != Op::OpTypeInt && scalar.op != Op::OpTypeFloat)) {
            return std::nullopt;
        }
        return find_type(scalar.op == Op::OpTypeFloat
                             ? ValueKind::floating
                             : (scalar[2] != 0 ? ValueKind::signed_integer : ValueKind::unsigned_integer),
                         scalar[1]);
    }

    void add_binding(EntryPoint& kernel, uint32_t variable, uint32_t block, StorageClass storage) const {
        constexpr uint32_t most_bindings = 1024;
        const uint32_t number = decoration(variable, Decoration::Binding).value_or(0);
        if (definition(block).op != Op::OpTypeStruct ||
            decoration(variable, Decoration::DescriptorSet).value_or(0) != 0 || number >= most_bindings) {
            unsupported(
                "binding {} is an image, a sampler, an array of buffers or in another set; assay has single buffers in "
                "set 0",
                number);
        }
        std::string name = fmt::format("b{}", number);
        for (const auto& named : {std::pair(block, 0U), {variable, whole}}) {
            name = names_.contains(named) && !names_.at(named).empty() ? names_.at(named) : name;
        }
        const bool is_uniform = storage == StorageClass::Uniform && !decoration(block, Decoration::BufferBlock);
        kernel.bindings[number] = {name, is_uniform,
                                   is_uniform || decoration(variable, Decoration::NonWritable) ||
                                       decoration(block, Decoration::NonWritable, 0),
                                   element_of(block)};
    }

    /// From SPIR-V 1.4 on, an entry point lists all that it uses.
    void read_variables(EntryPoint& kernel, std::optional<std::span<const uint32_t>> used) const {
        const auto is_listed = [&](const Instruction& instruction) {
            return std::ranges::count(*used, instruction[1]) != 0;
        };
        const auto is_resource = [](const Instruction& instruction) {
            return instruction.op == Op::OpVariable && StorageClass(instruction[2]) != StorageClass::Input;
        };
        const bool lists_resources = used && std::ranges::any_of(instructions_, [&](const Instruction& other) {
                                         return is_resource(other) && is_listed(other);
                                     });
        uint32_t push_block = 0;
        for (const Instruction& variable : instructions_) {
            if (!is_resource(variable) || (lists_resources && !is_listed(variable))) {
                continue;
            }
            const auto storage = StorageClass(variable[2]);
            const uint32_t type = definition(variable[0])[2];
            if (storage == StorageClass::PushConstant) {
                push_block = type;
            } else if (storage == StorageClass::Workgroup) {
                kernel.signature.static_shared_bytes += bytes_of(type);
            } else if (decoration(variable[1], Decoration::Binding)) {
                add_binding(kernel, variable[1], type, storage);
            }
        }
        std::vector<Parameter>& parameters = kernel.signature.parameters;
        while (!kernel.bindings.empty() && parameters.size() <= kernel.bindings.rbegin()->first) {
            parameters.push_back(
                {std::exchange(kernel.push_offset, kernel.push_offset + sizeof(DeviceAddress)), sizeof(DeviceAddress)});
        }
        for (uint32_t member = 0; member + 1 < definition(push_block).operands.size(); ++member) {
            parameters.push_back({kernel.push_offset + decoration(push_block, Decoration::Offset, member).value_or(0),
                                  static_cast<uint32_t>(member_bytes(push_block, member))});
        }
        std::ranges::sort(parameters, {}, &Parameter::offset);
    }

    void set_group(EntryPoint& kernel, const Instruction& constants) const {
        for (size_t axis = 0; axis < kernel.group.size(); ++axis) {
            kernel.group[axis] = definition(constants[2 + axis])[2];
            kernel.group_constants[axis] = decoration(constants[2 + axis], Decoration::SpecId);
        }
    }

    void read_modes(EntryPoint& kernel, uint32_t function) const {
        for (const Instruction& instruction : instructions_) {
            if ((instruction.op != Op::OpExecutionMode && instruction.op != Op::OpExecutionModeId) ||
                instruction[0] != function) {
                continue;
            }
            const auto mode = spv::ExecutionMode(instruction[1]);
            if (mode == spv::ExecutionMode::LocalSize) {
                kernel.group = {instruction[2], instruction[3], instruction[4]};
            } else if (mode == spv::ExecutionMode::LocalSizeId) {
                set_group(kernel, instruction);
            } else if (mode >= spv::ExecutionMode::DenormPreserve && mode <= spv::ExecutionMode::RoundingModeRTZ) {
                kernel.controls.push_back(
                    {FloatControl::Mode(instruction[1] - static_cast<uint32_t>(spv::ExecutionMode::DenormPreserve)),
                     instruction[2]});
            }
        }
        for (const auto& [key, value] : decorations_) {
            const auto& [id, member, kind] = key;
            if (kind == Decoration::BuiltIn && spv::BuiltIn(value) == spv::BuiltIn::WorkgroupSize) {
                set_group(kernel, definition(id));
            }
            kernel.takes_shared_bytes |= kind == Decoration::SpecId && value == shared_bytes_constant;
        }
    }

    std::vector<Instruction> instructions_;
    std::map<uint32_t, Instruction> definitions_;
    std::map<std::pair<uint32_t, uint32_t>, std::string> names_;
    std::map<std::tuple<uint32_t, uint32_t, Decoration>, uint32_t> decorations_;
    Reflection result_;
};

}  // namespace

Reflection reflect(const Words& words) {
    return Reflector(words).finish();
}

bool has_extended_subgroup_types(const Words& words) {
    using spv::Op;
    std::set<uint32_t> extended;  // Such types, and the values that have them.
    for (const Instruction& instruction : instructions_of(words)) {
        const Op op = instruction.op;
        if ((op == Op::OpTypeInt && instruction[1] != 32) || (op == Op::OpTypeFloat && instruction[1] == 16) ||
            (op == Op::OpTypeVector && extended.contains(instruction[1]))) {
            extended.insert(instruction[0]);
        } else if (op >= Op::OpGroupNonUniformElect && op <= Op::OpGroupNonUniformQuadSwap &&
                   extended.contains(instruction[op == Op::OpGroupNonUniformAllEqual ? 3 : 0])) {
            return true;
        } else if (op >= Op::OpExtInst && (op < Op::OpEntryPoint || op > Op::OpTypeForwardPointer) &&
                   op != Op::OpDecorate && extended.contains(instruction[0])) {
            extended.insert(instruction[1]);
        }
    }
    return false;
}

}  // namespace assay::spirv
