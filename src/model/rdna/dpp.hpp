#pragma once

#include <array>

#include "model/rdna/effect.hpp"

namespace assay::model::rdna {

/// Data-parallel primitives: the first source comes from another lane of the same row of 16.
class Dpp {
public:
    /// Throws an Error for a control that RDNA lacks.
    explicit Dpp(const Instruction& instruction);

    /// Also clears, in each wave's `enabled`, the lanes that write nothing.
    template <typename Word>
    const Word* permute(Run& run, const Word* values, uint64_t* enabled) const {
        Word* result = run.temporary<Word>();
        for (size_t wave = 0; wave < run.waves; ++wave) {
            const uint64_t readable = fetches_inactive_ ? ~uint64_t{0} : run.exec(wave);
            enabled[wave] &= writing_lanes_;
            for (unsigned lane = 0; lane < run.wave_size; ++lane) {
                const unsigned from = lane / row * row + sources_[lane % row];
                const bool is_valid = sources_[lane % row] < row && bit_field(readable, from, 1) != 0;
                result[wave * run.wave_size + lane] = is_valid ? values[wave * run.wave_size + from] : 0;
                enabled[wave] &= is_valid || reads_zeros_ ? ~uint64_t{0} : ~(uint64_t{1} << lane);
            }
        }
        return result;
    }

private:
    static constexpr unsigned row = 16;

    std::array<unsigned, row> sources_{};  // Beyond the row for a lane that has none.
    uint64_t writing_lanes_ = 0;
    bool reads_zeros_ = false;
    bool fetches_inactive_ = false;
};

}  // namespace assay::model::rdna
