#include "probe/register_run.hpp"

#include <algorithm>

#include "isa/sass/snippet.hpp"
#include "probe/chunks.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// What the carrier put in one register of each thread.
std::vector<uint32_t> initial_values(const Rows& inputs, sass::Register reg) {
    std::vector<uint32_t> values(inputs.size());
    for (size_t column = 0; column < inputs.columns().size(); ++column) {
        const std::vector<sass::Register> taken = sass::registers_of(inputs.columns()[column]);
        const size_t half = std::ranges::find(taken, reg) - taken.begin();
        for (size_t row = 0; half < taken.size() && row < inputs.size(); ++row) {
            values[row] = bit_field(inputs.get(row, column), 32 * half, 32);
        }
    }
    return values;
}

/// Each output is one whole register.
Rows changed_outputs(const Rows& inputs, const Rows& outputs) {
    std::vector<size_t> changed;
    std::vector<Column> columns;
    for (size_t column = 0; column < outputs.columns().size(); ++column) {
        const std::vector<uint32_t> before =
            initial_values(inputs, sass::registers_of(outputs.columns()[column]).front());
        bool differs = false;
        for (size_t row = 0; row < outputs.size(); ++row) {
            differs |= outputs.get(row, column) != before[row];
        }
        if (differs) {
            changed.push_back(column);
            columns.push_back(outputs.columns()[column]);
        }
    }
    Rows result(columns, outputs.size());
    for (size_t index = 0; index < changed.size(); ++index) {
        std::ranges::copy(outputs.bytes(changed[index]), result.bytes(index).begin());
    }
    return result;
}

}  // namespace

Rows gather_rows(RowSource& source, const std::vector<Column>& columns) {
    const RowBatch batch = source.next(RegisterRun::most_rows + 1);
    if (batch.count > RegisterRun::most_rows) {
        bad_input(
            "the rows are over the limit of {} for showing registers; name the outputs with --out, and drop --vary",
            with_commas(RegisterRun::most_rows));
    }
    Rows rows(columns, batch.count);
    if (batch.count != 0) {
        batch.fill(rows);
    }
    return rows;
}

RegisterRun run_registers(const Probe& probe, const Rows& inputs, bool only_changed) {
    RegisterRun run{.inputs = inputs, .receipt = probe.receipt()};
    probe.run(inputs, run.outputs, run.scratch);
    run.receipt.inputs_sha256 = sha256_of_rows(inputs, probe.options().group_size);
    if (only_changed) {
        run.outputs = changed_outputs(inputs, run.outputs);
    }
    return run;
}

}  // namespace assay
