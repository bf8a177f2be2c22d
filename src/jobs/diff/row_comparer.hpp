#pragma once

#include "jobs/diff/pairing.hpp"
#include "jobs/diff/tally.hpp"

namespace assay {

/// Runs rows on both sides and tallies the differences. One serves one thread, and must be given rising rows.
class RowComparer {
public:
    RowComparer(const Probe& a, const Probe& b, const Pairing& pairing, const DiffOptions& options)
        : a_{&a, &pairing.a, a.make_inputs(0), a.make_outputs(0)},
          b_{&b, &pairing.b, b.make_inputs(0), b.make_outputs(0)},
          tallier_(pairing.outputs, options) {}

    void compare(const Rows& inputs, uint64_t first_row) {
        const ColumnBytes a = a_.run(inputs);
        tallier_.compare(inputs, first_row, a, b_.run(inputs));
    }

    [[nodiscard]] const Tally& tally() const { return tallier_.tally(); }

private:
    struct Side {
        const Probe* probe;
        const SweepSide* operands;
        Rows inputs;
        Rows outputs;

        /// Gives the outputs that are paired, in order.
        ColumnBytes run(const Rows& shared_inputs) {
            const std::vector<size_t>& columns = operands->inputs;
            const bool takes_all = columns.size() == shared_inputs.columns().size() && std::ranges::is_sorted(columns);
            inputs.reset(takes_all ? 0 : shared_inputs.size());
            for (size_t column = 0; !takes_all && column < columns.size(); ++column) {
                std::ranges::copy(shared_inputs.bytes(columns[column]), inputs.bytes(column).begin());
            }
            probe->run(takes_all ? shared_inputs : inputs, outputs);
            ColumnBytes compared;
            for (const size_t column : operands->outputs) {
                compared.emplace_back(outputs.bytes(column));
            }
            return compared;
        }
    };

    Side a_;
    Side b_;
    Tallier tallier_;
};

}  // namespace assay
