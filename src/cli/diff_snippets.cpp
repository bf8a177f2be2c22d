// diff of two snippets, devices or optimisation levels.

#include "cli/snippet_comparison.hpp"
#include "cli/terminal.hpp"
#include "report/origin.hpp"
#include "report/variant_writer.hpp"
#include "support/fail.hpp"

namespace assay::cli {
namespace {

DiffDocument compare(SnippetComparison& comparison, const Snippet& snippet_a) {
    ProgressLine progress("input", !comparison.a().arguments.quiet);
    return progress.during([&] { return comparison.compare(snippet_a, progress.callback()); });
}

/// It looks for an encoding, so it succeeds if any value gives the same as B.
int compare_variants(SnippetComparison& comparison, const Variation& variation, DiffOutput& output) {
    VariantWriter writer(output.file(), variation, output.format());
    const auto render = [&](const DiffDocument& document) {
        const DiffReport& report = document.findings.report;
        return writer.wants_json() ? diff_as_json(report, document.reproduction) : diff_as_line(report);
    };
    bool any_is_same = false;
    const auto deliver = [&](const Variant<DiffDocument>& variant) {
        any_is_same |= variant.result && variant.result->findings.report.different == 0;
        writer.write(variant, render);
    };
    for_each_variant(
        comparison.a().snippet, variation, [&](const Snippet& varied) { return compare(comparison, varied); }, deliver);
    writer.finish();
    warn(comparison.pairing().warnings);
    if (!comparison.a().arguments.quiet) {
        tell("origin of A", describe(comparison.a().device->info()));
        tell("origin of B", describe(comparison.b().device->info()));
    }
    return any_is_same ? 0 : 1;
}

}  // namespace

int diff_snippets(DiffArguments& arguments) {
    const std::optional<std::string>& vary = arguments.a.vary;
    if (vary && arguments.inputs.rows_file == "-") {
        bad_input("--vary reads the rows once for each value; put them in a file");
    }
    if (vary && (arguments.shard || !arguments.output.emit.empty())) {
        bad_input("--vary gives a line for each value; drop --shard and --emit");
    }
    SnippetComparison comparison(arguments);
    DiffOutput output = arguments.open_output();
    comparison.open_devices([](Isa language, const std::string& name) { return open_device_for(language, name); });
    if (vary) {
        return compare_variants(comparison, Variation::parse(*vary, comparison.a().snippet), output);
    }
    const DiffDocument document = compare(comparison, comparison.a().snippet);
    const int status = output.write(document);
    tell_origin(document.findings.report, arguments.a.quiet);
    return status;
}

}  // namespace assay::cli
