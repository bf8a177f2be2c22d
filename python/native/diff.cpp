#include "arrays.hpp"
#include "cli/reference_comparison.hpp"
#include "cli/snippet_comparison.hpp"
#include "io/json_writer.hpp"
#include "io/npy_writer.hpp"
#include "number/columns.hpp"
#include "report/diff_parts.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "unlocked.hpp"
#include "warm_device.hpp"

namespace assay::python {
namespace {

/// What every kind of diff starts from. It is made and destroyed with the GIL.
class DiffJob {
public:
    DiffJob(WarmDevice& device, std::string snippet, const Flags& flags, const nb::dict& arrays)
        : device_(device.open()) {
        arguments_.a.snippet = std::move(snippet);
        arguments_.a.device = device_->name();
        arguments_.inputs.arrays = loans_.named_values_of(arrays);
        cli::parse_options(arguments_.options(), flags);
        arguments_.refuse_stray_options();
        arguments_.a.refuse_variants();
    }

    DiffDocument with_snippet(const std::optional<std::string>& snippet, WarmDevice* device) {
        const std::shared_ptr<OpenDevice> other = device == nullptr ? device_ : device->open();
        const Unlocked unlocked;
        arguments_.second_snippet = snippet;
        arguments_.device_b = device == nullptr ? std::nullopt : std::optional(other->name());
        cli::SnippetComparison comparison(arguments_);
        comparison.open_devices([&](Isa language, const std::string& name) {
            const std::shared_ptr<OpenDevice> named = name == device_->name() ? device_ : other;
            return name == named->name() ? named->for_language(language) : open_device_for(language, name);
        });
        return comparison.compare(comparison.a().snippet);
    }

    DiffDocument with_exact() {
        const Unlocked unlocked;
        const Probe probe = make_probe();
        return cli::ReferenceComparison(arguments_, probe.snippet()).with_exact(probe);
    }

    /// `function` takes a list of Words, and gives a list of flat arrays.
    DiffDocument with_function(const nb::callable& function, const std::string& name) {
        const Unlocked unlocked;
        const Probe probe = make_probe();
        const auto reference = [&](const Rows& inputs, Rows& outputs) {
            at_place([&] { return "the result of " + name; }, [&] { call(function, inputs, outputs); });
        };
        return cli::ReferenceComparison(arguments_, probe.snippet())
            .with_reference(probe, reference, {"python", name, "host", "Python " PY_VERSION, "none"});
    }

    /// The arguments that give the program these inputs. Any rows go in the file.
    Flags spell_inputs(const std::string& path) {
        const Unlocked unlocked;
        const std::vector<Column> columns = read_snippet().inputs();
        const cli::InputArguments& inputs = arguments_.inputs;
        Flags words;
        if (inputs.is_sweep() || !inputs.rows_file.empty()) {
            for (const auto& [name, bits] : inputs.named_bits(columns)) {
                words.push_back(fmt::format("{}={:#x}", name, fmt::join(bits, ",")));
            }
            return words;
        }
        const std::unique_ptr<RowSource> source = inputs.source(columns);
        Rows rows(columns, source->size());
        source->next(rows.size()).fill(rows);
        OutputFile file(path);
        NpyWriter writer(file, columns);
        writer.write(rows);
        writer.finish();
        file.commit();
        return {"--rows=" + path};
    }

private:
    Snippet read_snippet() {
        arguments_.require_no_second_snippet();
        return cli::read_side(arguments_.a, arguments_.a.read_text("snippet"), "");
    }

    Probe make_probe() {
        const Snippet snippet = read_snippet();
        return arguments_.a.make_probe(device_->for_language(snippet.isa()), snippet);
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
    cli::DiffArguments arguments_;
};

}  // namespace

void bind_diff(nb::module_& module) {
    nb::class_<DiffDocument>(module, "DiffDocument")
        .def("json", [](const DiffDocument& document) { return json_text(document_as_json(document)); })
        .def("text", &document_as_text)
        .def("cases_as_c", &cases_as_c)
        .def("cases_as_csv", &cases_as_csv)
        .def("svg", [](const DiffDocument& document) {
            return document.findings.accuracy ? std::optional(accuracy_as_svg(document)) : std::nullopt;
        });
    nb::class_<DiffJob>(module, "DiffJob")
        .def(nb::init<WarmDevice&, std::string, const Flags&, const nb::dict&>())
        .def("with_snippet", &DiffJob::with_snippet, nb::arg().none(), nb::arg().none())
        .def("with_exact", &DiffJob::with_exact)
        .def("with_function", &DiffJob::with_function)
        .def("spell_inputs", &DiffJob::spell_inputs);
    module.def("merge_diff_parts", &merge_diff_parts);
}

}  // namespace assay::python
