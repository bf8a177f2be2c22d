#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/amd_objects/code_object.hpp"
#include "model/core/grid.hpp"
#include "model/hazards/explanation.hpp"
#include "model/rdna/effect.hpp"

namespace assay::model::rdna {

/// Machine code made ready to run, at its address. What the model lacks is an Error only once a wave gets there.
/// Step i is instruction i. A "line" is the number of a word of the code, from 1.
class Code {
public:
    Code(std::string_view bytes, uint64_t address, const amdgpu::Target& target, unsigned wave_size);
    Code(const Code&) = delete;
    Code& operator=(const Code&) = delete;

    [[nodiscard]] const amdgpu::Target& target() const { return target_; }
    [[nodiscard]] const Executable& executable() const { return *executable_; }
    [[nodiscard]] const std::vector<Compilation::Note>& notes() const { return notes_; }

    /// The address past the code has a step too. Throws a fault for one at which no instruction starts.
    [[nodiscard]] size_t step_at(uint64_t address) const;
    [[nodiscard]] int line_at(uint64_t address) const {
        return static_cast<int>((address - base_) / sizeof(uint32_t)) + 1;
    }

    /// Those that any instruction can reach.
    [[nodiscard]] const std::bitset<256>& vector_registers() const { return vector_registers_; }
    [[nodiscard]] const std::bitset<scalar::count>& scalar_registers() const { return scalar_registers_; }
    [[nodiscard]] const hazards::Explanation& explanation() const { return explanation_; }
    [[nodiscard]] bool uses_lds() const { return uses_lds_; }

private:
    Effect lower(const Site& site);
    void add_vector_registers(Step& step, const Instruction& instruction);
    void finish_explanation();
    [[nodiscard]] Step step_of(Effect effect, uint64_t address, std::string text) const;
    [[nodiscard]] Program program_of(std::vector<Step> steps, unsigned wave_size) const;

    const amdgpu::Target& target_;
    uint64_t base_;
    std::vector<uint64_t> addresses_;
    std::optional<Executable> executable_;
    std::vector<Compilation::Note> notes_;
    std::bitset<256> vector_registers_;
    std::bitset<scalar::count> scalar_registers_;
    hazards::Explanation explanation_;
    bool uses_lds_ = false;
};

/// A launch as the command processor sees it. The packet's addresses must be in `memory`.
struct Dispatch {
    amdgpu::DispatchPacket packet;
    uint64_t packet_address = 0;
    amdgpu::Descriptor descriptor;
    Seconds timeout = Seconds::max();
    Watcher* watcher = nullptr;
};

/// Runs it to its end, on as many cores as it can use.
void run_dispatch(const Code& code, const Dispatch& dispatch, const Regions& memory);

}  // namespace assay::model::rdna
