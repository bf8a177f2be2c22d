#include "arrays.hpp"
#include "frontend/snippet_options.hpp"
#include "jobs/common/chunks.hpp"
#include "jobs/run/run_request.hpp"
#include "jobs/run/run_rows.hpp"
#include "unlocked.hpp"
#include "warm_device.hpp"

namespace assay::python {
namespace {

constexpr unsigned most_generated_rows_log2 = 28;

struct Run {
    std::vector<Words> inputs;
    std::vector<Words> outputs;
    Receipt receipt;

    /// Hashing takes a third of a small launch, so it waits until asked for. Python may change `inputs` meanwhile.
    std::optional<Rows> unhashed_inputs;

    const Receipt& whole_receipt() {
        if (unhashed_inputs) {
            receipt.inputs_sha256 =
                sha256_of_rows(*unhashed_inputs, receipt.group_size * receipt.grouping.cluster.value_or(Dim3{}).x);
            unhashed_inputs.reset();
        }
        return receipt;
    }
};

std::vector<Words> room_for(const std::vector<Column>& columns, size_t rows) {
    std::vector<Words> all;
    all.reserve(columns.size());
    for (const Column& column : columns) {
        all.emplace_back(Words{column}).bytes.reserve(std::max<size_t>(rows, 1) * info(column.type).bytes());
    }
    return all;
}

void append(const Rows& rows, std::vector<Words>& all) {
    for (size_t column = 0; column < all.size(); ++column) {
        const std::span bytes = rows.bytes(column);
        all[column].bytes.insert(all[column].bytes.end(), bytes.begin(), bytes.end());
    }
}

Run run(WarmDevice& device, const std::string& snippet, const Keywords& probe_keywords, const Keywords& input_keywords,
        const nb::dict& arrays) {
    Loans loans;
    RunRequest request{.inputs = {.arrays = loans.named_values_of(arrays)}};
    const std::shared_ptr<OpenDevice> open = device.open();
    const Unlocked unlocked;
    if (!input_keywords.empty()) {
        set_options(frontend::input_options(request.inputs), input_keywords);
    }
    const Probe probe = open->probe(snippet, probe_keywords);
    const std::unique_ptr<RowSource> source =
        request.rows_for(probe.snippet(), most_generated_rows_log2, " into arrays; narrow the inputs, or use diff");
    Run result{room_for(probe.snippet().inputs(), source->size()), room_for(probe.snippet().outputs(), source->size())};
    const auto keep = [&](const Rows& given, const Rows& found) {
        append(given, result.inputs);
        append(found, result.outputs);
    };
    if (source->size() == 0 || source->size() > groups_per_hashed_block * probe.options().rows_together()) {
        result.receipt = run_rows(probe, *source, keep, {});
        return result;
    }
    Rows& given = result.unhashed_inputs.emplace(probe.make_inputs(source->size()));
    source->next(given.size()).fill(given);
    keep(given, probe.run(given));
    result.receipt = probe.receipt();
    return result;
}

}  // namespace

void bind_run(nb::module_& module) {
    nb::class_<Run>(module, "Run")
        .def_ro("inputs", &Run::inputs)
        .def_ro("outputs", &Run::outputs)
        .def_prop_ro("warnings", [](const Run& done) { return done.receipt.warnings; })
        .def_prop_ro("receipt", &Run::whole_receipt);
    module.def("run", &run);
}

}  // namespace assay::python
