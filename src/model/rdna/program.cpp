#include "model/rdna/program.hpp"

#include <algorithm>

#include "isa/amdgpu/decoder.hpp"
#include "support/fail.hpp"
#include "support/loading_limit.hpp"

namespace assay::model::rdna {
namespace {

Step throwing(const Error& error) {
    return {[error](Run&) { throw Error(error); }};
}

Step lower_any(const Site& site) {
    for (const auto lower :
         {lower_control, lower_cross_lane, lower_relative, lower_vector, lower_scalar, lower_memory, lower_wmma}) {
        if (std::optional<Step> step = lower(site)) {
            return std::move(*step);
        }
    }
    unsupported("the model lacks this instruction; run it on a GPU with -d hsa");
}

}  // namespace

Program::Program(std::string_view code, uint64_t address, const amdgpu::Target& target, unsigned wave_size)
    : target_(target) {
    constexpr std::string_view approximation =
        "the chip approximates this in a way that is not published, so its last bits may differ from the model's";
    uint64_t end = address;
    for (amdgpu::Decoded& decoded : amdgpu::decode(code, target, wave_size)) {
        LoadingLimit::check("the model");
        const std::optional<Instruction> instruction = amdgpu::parse_instruction(decoded.text);
        const auto word = load<uint32_t>(&code[decoded.offset]);
        end = address + decoded.offset + decoded.bytes;
        Entry& entry = entries_.emplace_back(Entry{{}, address + decoded.offset, std::move(decoded.text)});
        if (!instruction) {
            entry.text = fmt::format("{:#010x}", word);
            entry.step =
                throwing({ErrorKind::unsupported,
                          fmt::format("LLVM knows no such instruction of {}, so the model cannot tell what it does",
                                      target.name)});
            continue;
        }
        entry.step = lower({*instruction, target.generation, wave_size, word, end});
        const bool is_approximate = entry.step.is_approximate;
        notes_.push_back({line_of(entry), instruction->name,
                          is_approximate ? Verification::approximate : Verification::manual,
                          is_approximate ? fmt::format("{}: {}", instruction->name, approximation) : ""});
    }
    entries_.push_back({throwing({ErrorKind::fault, "the kernel ran past its end", 0, Status::illegal_instruction}),
                        end, "the end of the code"});
}

Step Program::lower(const Site& site) {
    const std::string& name = site.instruction.name;
    uses_lds_ |= name.starts_with("ds_") || name.starts_with("flat_");
    if (name.find("rel") != std::string::npos) {
        vector_registers_.set();
        scalar_registers_.set();
    }
    const auto add_registers = [&](const Instruction& instruction) {
        for (const Operand& operand : instruction.operands) {
            // A mask may be a pair where its name is not.
            for (unsigned part = 0;
                 operand.is_scalar() && part <= operand.count && operand.number + part < scalar::count; ++part) {
                scalar_registers_.set(operand.number + part);
            }
            for (unsigned part = 0; operand.is_vector() && part < operand.count; ++part) {
                vector_registers_.set(operand.number + part);
                vector_registers_.set((operand.number + part) % 128);  // It may stand for a high half.
            }
        }
    };
    add_registers(site.instruction);
    std::ranges::for_each(site.instruction.partner, add_registers);
    try {
        return lower_any(site);
    } catch (const Error& error) {
        return throwing(error);
    }
}

const Program::Entry* Program::entry_at(uint64_t address) const {
    const auto found = std::ranges::lower_bound(entries_, address, {}, &Entry::address);
    return found != entries_.end() && found->address == address ? &*found : nullptr;
}

}  // namespace assay::model::rdna
