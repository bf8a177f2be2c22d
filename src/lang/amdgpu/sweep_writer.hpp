#pragma once

#include "lang/amdgpu/lanes.hpp"
#include "lang/amdgpu/sweep_kernels.hpp"

namespace assay::amdgpu {

/// Writes a kernel in which each group generates one block of a Sweep's rows. The addresses of its buffers are in
/// s[48:49], s[50:51] and s[52:53], and the option of its settings is in s59.
class SweepWriter {
public:
    SweepWriter(const Probe& probe, const Sweep& sweep, std::string kernel, unsigned buffers);

    /// What `body` writes runs for each of the thread's rows, rising. It is given the row's number and inputs.
    void for_each_row(const std::function<void(const Pair& row, const std::vector<Pair>& inputs)>& body);

    /// Gives the side's outputs.
    std::vector<Pair> evaluate(const ProbedSide& side, const std::vector<Pair>& inputs);

    SweepModule finish(uint32_t lds_bytes);

    KernelWriter out;
    Lanes lanes{out};
    const Word thread = Word::named("v0");
    const Pair first_row{Word::named("s56"), Word::named("s57")};
    const Word block = Word::named("s60");

private:
    uint32_t add_table(const std::vector<uint64_t>& words);
    Pair from_table(uint32_t table, const Word& index, uint32_t stride_bytes = sizeof(uint64_t));
    Word random_word(const Word& seed, uint32_t stream);
    Pair flipped_when_negative(const Pair& value, ValueType type);
    Pair bits_of_rank(const Pair& digit, const Axis& axis);
    Pair grid_value(const Axis& axis, const Pair& row);
    Pair random_value(size_t index, const Word& row_word, const Word& group_word, const std::vector<Pair>& earlier);
    std::vector<Pair> generate(const Pair& row);

    const Sweep& sweep_;
    unsigned buffers_;
    std::vector<uint64_t> tables_;
};

}  // namespace assay::amdgpu
