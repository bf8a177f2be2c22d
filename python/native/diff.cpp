#include "arrays.hpp"
#include "frontend/snippet_options.hpp"
#include "frontend/worker_jobs.hpp"
#include "io/json_writer.hpp"
#include "io/npy_writer.hpp"
#include "jobs/diff/reference_comparison.hpp"
#include "jobs/diff/snippet_comparison.hpp"
#include "number/columns.hpp"
#include "report/diff_document.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "unlocked.hpp"
#include "warm_device.hpp"

namespace assay::python {
namespace {

/// What every kind of diff starts from. It is made and destroyed with the GIL.
class DiffJob {
public:
    DiffJob(WarmDevice& device, std::string snippet, Keywords keywords, const nb::dict& arrays)
        : device_(device.open()), keywords_(std::move(keywords)) {
        request_.a.source.code = std::move(snippet);
        request_.a.device = device_->name();
        request_.inputs.arrays = loans_.named_values_of(arrays);
        bool unused = false;
        set_options(frontend::diff_options(request_, unused, unused), keywords_);
        request_.refuse_stray_options();
        request_.a.refuse_variants();
    }

    void ask_for_corners() { request_.wants_cases = true; }

    DiffDocument with_snippet(const std::optional<std::string>& snippet, WarmDevice* device) {
        const std::shared_ptr<OpenDevice> other = device == nullptr ? device_ : device->open();
        const Unlocked unlocked;
        request_.b.code = snippet;
        request_.b.device = device == nullptr ? std::nullopt : std::optional(other->name());
        SnippetComparison comparison(request_);
        comparison.open_devices([&](const Platform& platform, const std::string& name) {
            const std::shared_ptr<OpenDevice> named = name == device_->name() ? device_ : other;
            return name == named->name() ? named->for_platform(platform) : open_new_device(platform, name);
        });
        return comparison.compare(comparison.a().snippet);
    }

    DiffDocument with_exact() {
        const Unlocked unlocked;
        const Probe probe = make_probe();
        return ReferenceComparison(request_, probe.snippet()).with_exact(probe);
    }

    /// `function` takes a list of Words, and gives a list of flat arrays.
    DiffDocument with_function(const nb::callable& function, const std::string& name) {
        const Unlocked unlocked;
        const Probe probe = make_probe();
        const auto reference = [&](const Rows& inputs, Rows& outputs) {
            at_place([&] { return "the result of " + name; }, [&] { call(function, inputs, outputs); });
        };
        return ReferenceComparison(request_, probe.snippet())
            .with_reference(probe, reference, {"python", name, "host", "Python " PY_VERSION, "none"});
    }

    /// The worker gets fixed values as text, and rows in a file.
    DiffDocument with_host() {
        const Unlocked unlocked;
        const std::vector<Column> columns = request_.read_only_snippet().inputs();
        const InputRequest& inputs = request_.inputs;
        const ScratchFolder folder;
        Keywords keywords = keywords_;
        keywords.emplace_back("device", device_->name());
        std::vector<std::string> assignments;
        if (inputs.is_sweep() || !inputs.rows_file.empty()) {
            for (const auto& [name, bits] : inputs.named_bits(columns)) {
                assignments.push_back(fmt::format("{}={:#x}", name, fmt::join(bits, ",")));
            }
        } else {
            save_rows(*inputs.source(columns), columns,
                      *keywords.emplace_back("rows", folder.path() + "/rows.npy").second);
        }
        return frontend::diff_with_host_for_program(request_.a.source.code, assignments, keywords);
    }

private:
    static void save_rows(RowSource& source, const std::vector<Column>& columns, const std::string& path) {
        Rows rows(columns, source.size());
        source.next(rows.size()).fill(rows);
        OutputFile file(path);
        NpyWriter writer(file, columns);
        writer.write(rows);
        writer.finish();
        file.commit();
    }

    Probe make_probe() {
        return request_.a.make_probe(
            request_.read_only_snippet(),
            [this](const Platform& platform, const std::string&) { return device_->for_platform(platform); });
    }

    static void call(const nb::callable& function, const Rows& inputs, Rows& outputs) {
        std::vector<Words> given;
        for (const Column& column : inputs.columns()) {
            const std::span bytes = inputs.bytes(given.size());
            given.push_back({column, {bytes.begin(), bytes.end()}});
        }
        const nb::gil_scoped_acquire lock;
        const auto results = nb::cast<nb::list>(function(std::move(given)));
        if (results.size() != outputs.columns().size()) {
            bad_input("it has {}, and the snippet's outputs are {}; return a tuple with an array for each",
                      counted(results.size(), "array"), column_names(outputs.columns()));
        }
        Loans loans;
        for (size_t column = 0; column < results.size(); ++column) {
            const GivenValues values = loans.values_of(results[column]);
            if (count_of(values) != inputs.size() && count_of(values) != 1) {
                bad_input("it has {} for {}; it must have one a row", counted(count_of(values), "value"),
                          counted(inputs.size(), "row"));
            }
            fill_column(values, 0, outputs, column);
        }
    }

    Loans loans_;
    std::shared_ptr<OpenDevice> device_;
    Keywords keywords_;
    DiffRequest request_;
};

}  // namespace

void bind_diff(nb::module_& module) {
    nb::class_<DiffDocument>(module, "DiffDocument")
        .def("json", [](const DiffDocument& document) { return json_text(document_as_json(document)); })
        .def("text", &document_as_text)
        .def("cases_as_c",
             [](const DiffDocument& document, const std::string& name) { return cases_as_c(document, name); })
        .def("cases_as_csv", &cases_as_csv)
        .def("svg", [](const DiffDocument& document) {
            return document.findings.accuracy ? std::optional(accuracy_as_svg(document)) : std::nullopt;
        });
    nb::class_<DiffJob>(module, "DiffJob")
        .def(nb::init<WarmDevice&, std::string, Keywords, const nb::dict&>())
        .def("ask_for_corners", &DiffJob::ask_for_corners)
        .def("with_snippet", &DiffJob::with_snippet, nb::arg().none(), nb::arg().none())
        .def("with_exact", &DiffJob::with_exact)
        .def("with_function", &DiffJob::with_function)
        .def("with_host", &DiffJob::with_host);
}

}  // namespace assay::python
