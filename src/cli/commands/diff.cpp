#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/diff_output.hpp"
#include "frontend/snippet_options.hpp"
#include "jobs/diff/snippet_comparison.hpp"
#include "jobs/diff/supervised_comparison.hpp"
#include "report/origin.hpp"
#include "report/variant_writer.hpp"
#include "support/fail.hpp"

namespace assay::cli {
namespace {

class DiffCommand {
public:
    int run() {
        std::vector<std::string>& rest = request.inputs.assignments;
        if (!rest.empty() && !is_assignment(rest.front())) {
            request.b.code = std::move(rest.front());
            rest.erase(rest.begin());
        }
        request.refuse_stray_options();
        request.wants_cases = !output.emit.empty();
        if (!request.exact && !output.plot.empty()) {
            bad_input("--plot goes with --exact FUNCTION");
        }
        if (!request.host && !request.exact) {
            return compare_snippets();
        }
        return compare_supervised(request, [this](const RunComparison& compare) {
            DiffOutput files = open_output();
            return deliver(compare, files);
        });
    }

    DiffRequest request;
    DiffOutputArguments output;
    bool is_shard = false;
    bool quiet = false;

private:
    [[nodiscard]] DiffOutput open_output() const {
        return DiffOutput(output, is_shard ? std::optional(request.options) : std::nullopt);
    }

    [[nodiscard]] DiffDocument with_progress(const RunComparison& compare) const {
        ProgressLine progress("input", !quiet);
        return progress.during([&] { return compare(progress.callback()); });
    }

    int deliver(const RunComparison& compare, DiffOutput& files) const {
        const DiffDocument document = with_progress(compare);
        const int status = files.write(document);
        tell_origin(document.findings.report, quiet);
        return status;
    }

    [[nodiscard]] int compare_snippets() const {
        const std::optional<std::string>& vary = request.a.vary;
        if (vary && request.inputs.rows_file == "-") {
            bad_input("--vary reads the rows once for each value; put them in a file");
        }
        if (vary && (is_shard || !output.emit.empty())) {
            bad_input("--vary gives a line for each value; drop --shard and --emit");
        }
        SnippetComparison comparison(request);
        DiffOutput files = open_output();
        comparison.open_devices();
        if (vary) {
            return compare_variants(comparison, Variation::parse(*vary, comparison.a().snippet), files);
        }
        return deliver([&](const Progress& progress) { return comparison.compare(comparison.a().snippet, progress); },
                       files);
    }

    /// It looks for an encoding, so it succeeds if any value gives the same as B.
    int compare_variants(SnippetComparison& comparison, const Variation& variation, DiffOutput& files) const {
        VariantWriter writer(files.file(), variation, files.format());
        const auto compare = [&](const Snippet& varied) {
            return with_progress([&](const Progress& progress) { return comparison.compare(varied, progress); });
        };
        const auto render = [&](const DiffDocument& document) {
            const DiffReport& report = document.findings.report;
            return writer.wants_json() ? diff_as_json(report, document.reproduction) : diff_as_line(report);
        };
        bool any_is_same = false;
        for_each_variant(comparison.a().snippet, variation, compare, [&](const Variant<DiffDocument>& variant) {
            any_is_same |= variant.result && variant.result->findings.report.different == 0;
            writer.write(variant, render);
        });
        writer.finish();
        warn(comparison.pairing().warnings);
        if (!quiet) {
            tell("origin of A", describe(comparison.a().device->info()));
            tell("origin of B", describe(comparison.b().device->info()));
        }
        return any_is_same ? 0 : 1;
    }
};

}  // namespace

Command diff_command() {
    const auto arguments = std::make_shared<DiffCommand>();
    DiffRequest& request = arguments->request;
    const Options own = {
        {"A",
         "SNIPPET",
         "PTX, AMD's assembly or SASS, @FILE, or - for standard input",
         &request.a.source.code,
         {},
         true},
        {"B", "[SNIPPET] NAME=V", "The second snippet, if any, then inputs to fix", &request.inputs.assignments}};
    return {
        .name = "diff",
        .summary = "Show where a snippet differs from another, from your function or from the truth",
        .examples = R"(  assay diff 'rcp.approx.ftz.f32 d, a' 'rcp.rn.f32 d, a' --all
  assay diff 'div.full.f32 d, a, b' 'div.rn.f32 d, a, b' --all --range a=1:2 b=3 --ulp 1
  assay diff 'fma.rn.f64 d, a, b, c' -d cuda --device-b model --random 1e6 --seed 7
  assay diff 'ex2.approx.f32 d, a' --host mine.c:my_exp2 --all --emit c
  assay diff 'tanh.approx.f32 d, a' --exact tanh --all --plot tanh.svg
  assay diff @snippet.ptx -d cuda --opt-b 0 --edges
  assay diff @words.sass 'ex2.approx.ftz.f32 d, a' --in R0:f32 --out R1:f32 --all)",
        .options = own + diff_options(request, arguments->is_shard, arguments->quiet) + arguments->output.options(),
        .run = [arguments] { return arguments->run(); },
    };
}

}  // namespace assay::cli
