#pragma once

#include <span>
#include <vector>

#include "lang/ptx/writer.hpp"
#include "lang/sweep_kernel.hpp"
#include "number/sweep.hpp"

namespace assay::ptx {

/// Writes a kernel that generates the rows of a Sweep and runs snippets on them.
/// It sets %_thread, the halves of the block's first row in %_block and %_high, and the thread's first place within the
/// block in %_cursor; stepping by the group's size, the cursor reaches %_stop after the block's last row.
/// The cursor must never wrap: ptxas unrolls such a loop into one that does not end.
class SweepWriter : public KernelWriter {
public:
    /// The first of `buffers` must be "settings".
    SweepWriter(const DeviceInfo& device, std::string_view kernel, std::initializer_list<std::string_view> buffers,
                const Sweep& sweep);

    /// Makes the inputs of the row whose number is %_high and %_low.
    void generate();

    /// Runs side 0 or 1 on them, leaving its outputs in %_a0, %_a1... or %_b0...; `declare_results` makes those.
    void evaluate(const SweepSide& side, int position);
    void declare_results(const SweepSide& side, int position);

    /// Replaces a 32-bit register by its `mix`.
    void mix(std::string_view word);

    SweepModule finish_sweep() { return {finish(), std::move(tables_)}; }

private:
    [[nodiscard]] size_t next_table_offset() const;
    size_t add_table(std::span<const uint64_t> words);
    void prepare_input(size_t index);
    void prepare_key(uint32_t stream);
    void random_word(std::string_view word, uint32_t stream);
    void grid_value(const Axis& axis, size_t table);
    void random_value(size_t index, size_t table);
    void flip_when_negative(ValueType type);
    void rank_to_bits(const Axis& axis);

    const Sweep& sweep_;
    std::vector<uint64_t> tables_;
    std::vector<size_t> table_of_input_;  // Offsets in the settings buffer.
    std::map<ValueType, size_t> pattern_tables_;
};

}  // namespace assay::ptx
