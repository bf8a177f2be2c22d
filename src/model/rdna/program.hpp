#pragma once

#include <bitset>

#include "isa/amdgpu/code_object.hpp"
#include "model/rdna/step.hpp"

namespace assay::model::rdna {

/// Machine code made ready to run, at its address. What the model lacks is an Error only once a wave gets there.
/// A "line" is the number of a word of the code, from 1.
class Program {
public:
    struct Entry {
        Step step;
        uint64_t address = 0;
        std::string text;
    };

    Program(std::string_view code, uint64_t address, const amdgpu::Target& target, unsigned wave_size);

    [[nodiscard]] const amdgpu::Target& target() const { return target_; }

    /// They end with one for the address past the code. Null for an address at which none starts.
    [[nodiscard]] const Entry* entry_at(uint64_t address) const;

    [[nodiscard]] int line_of(const Entry& entry) const {
        return static_cast<int>((entry.address - entries_.front().address) / sizeof(uint32_t)) + 1;
    }

    [[nodiscard]] const std::vector<Compilation::Note>& notes() const { return notes_; }

    /// Those that any instruction can reach.
    [[nodiscard]] const std::bitset<256>& vector_registers() const { return vector_registers_; }
    [[nodiscard]] const std::bitset<scalar::count>& scalar_registers() const { return scalar_registers_; }
    [[nodiscard]] bool uses_lds() const { return uses_lds_; }

private:
    Step lower(const Site& site);

    const amdgpu::Target& target_;
    std::vector<Entry> entries_;
    std::vector<Compilation::Note> notes_;
    std::bitset<256> vector_registers_;
    std::bitset<scalar::count> scalar_registers_;
    bool uses_lds_ = false;
};

/// A launch as the command processor sees it. The packet's addresses must be in `memory`.
struct Dispatch {
    amdgpu::DispatchPacket packet;
    uint64_t packet_address = 0;
    amdgpu::Descriptor descriptor;
    Seconds timeout = Seconds::max();
};

/// Runs it to its end, on as many cores as it can use.
void run_dispatch(const Program& program, const Dispatch& dispatch, const Regions& memory);

}  // namespace assay::model::rdna
