#include "backend/model/commands.hpp"

#include <cstring>

namespace assay::model {
namespace {

struct Executor {
    const AddressSpace& memory;
    VariableUse use;

    [[nodiscard]] std::byte* reach(CopyCall::End end, Extent extent) const {
        if (end.memory == CopyCall::Memory::ordinary) {
            return reinterpret_cast<std::byte*>(end.address);
        }
        return memory.reach(end.address, end.pitch * (extent.rows - 1) + extent.row_bytes);
    }

    void operator()(const KernelCall& call) const {
        static_cast<const RunnableKernel&>(*call.kernel).launch(call, memory, use, nullptr);
    }

    void operator()(const CopyCall& copy) const {
        std::byte* const to = reach(copy.to, copy.extent);
        const std::byte* const from = reach(copy.from, copy.extent);
        for (size_t row = 0; row < copy.extent.rows; ++row) {
            std::memmove(to + row * copy.to.pitch, from + row * copy.from.pitch, copy.extent.row_bytes);
        }
    }

    void operator()(const FillCall& fill) const {
        std::byte* const to = reach({fill.to, CopyCall::Memory::device, fill.pitch}, fill.extent);
        for (size_t row = 0; row < fill.extent.rows; ++row) {
            std::memset(to + row * fill.pitch, fill.value, fill.extent.row_bytes);
        }
    }

    void operator()(const HostCall& call) const { call(); }
};

}  // namespace

void execute(const Command& command, const AddressSpace& memory, VariableUse use) {
    std::visit(Executor{memory, use}, command);
}

}  // namespace assay::model
