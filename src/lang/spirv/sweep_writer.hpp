#pragma once

#include "lang/spirv/sweep_kernels.hpp"

namespace assay::spirv {

/// Writes the GLSL that generates the rows of a Sweep and runs snippets on them. It is the twin of number/sweep.cpp.
///
/// assay_begin() sets assay_first to the block's first row, assay_block and assay_high to its halves, and assay_rows to
/// its size. assay_run(low) then leaves each side's outputs in assay_result_1_0, assay_result_1_1...
/// assay_result_2_0...
class SweepWriter {
public:
    SweepWriter(const Sweep& sweep, std::vector<SweepSide> sides);

    /// `rest` has the other buffers and main.
    SweepModule finish(const std::string& rest, const ShaderOptions& options);

private:
    size_t add_table(std::span<const uint64_t> words);
    std::string random_word(uint32_t stream);
    std::string grid_value(const Axis& axis);
    std::string random_value(size_t index);
    std::string run_side(size_t position);

    const Sweep& sweep_;
    std::vector<SweepSide> sides_;
    std::vector<uint64_t> tables_;
    std::string globals_;
    std::string begin_;
    std::string run_;
};

}  // namespace assay::spirv
