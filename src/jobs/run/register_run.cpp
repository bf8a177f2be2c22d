#include "jobs/run/register_run.hpp"

#include <algorithm>

#include "jobs/common/chunks.hpp"
#include "lang/language.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// Each output is one whole register.
Rows changed_outputs(const RawWords& words, const Rows& inputs, const Rows& outputs) {
    std::vector<size_t> changed;
    std::vector<Column> columns;
    for (size_t column = 0; column < outputs.columns().size(); ++column) {
        const std::vector<uint32_t> before = words.first_values(inputs, outputs.columns()[column]);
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
    run.receipt.inputs_sha256 = sha256_of_rows(inputs, probe.options().rows_together());
    if (only_changed) {
        run.outputs = changed_outputs(*language_of(probe.snippet()).raw_words(), inputs, run.outputs);
    }
    return run;
}

}  // namespace assay
