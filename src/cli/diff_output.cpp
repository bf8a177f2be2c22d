#include "cli/diff_output.hpp"

#include "frontend/terminal.hpp"
#include "io/json_writer.hpp"
#include "report/diff_parts.hpp"
#include "report/origin.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

bool is_name_in_c(std::string_view name) {
    const auto is_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !name.empty() && !has_only_digits(name.substr(0, 1)) && std::ranges::all_of(name, is_letter);
}

FileKind kind_of_output(const DiffOutputArguments& arguments, bool is_shard) {
    if (is_shard) {
        return FileKind::diff_part;
    }
    return arguments.emit == "c" ? FileKind::cases_in_c : FileKind::report;
}

}  // namespace

std::vector<Option> DiffOutputArguments::options() {
    return {{"--format", "", "How to write the report (default table)", &format, {"table", "json", "csv"}},
            {"--emit", "", "Write a table of cases for your own tests, not the report", &emit, {"c", "csv"}},
            {"--emit-name", "NAME", "With --emit c, the table is NAME_cases (default assay)", &emit_name},
            {"--plot", "FILE.svg", "With --exact, draw the error against the input", &plot},
            {"-o,--output", "FILE", "Write there", &output},
            force_option(force)};
}

DiffOutput::DiffOutput(const DiffOutputArguments& arguments, std::optional<DiffOptions> of_shard)
    : arguments_(arguments),
      of_shard_(std::move(of_shard)),
      format_(choose_format(arguments.format, arguments.output, {"json", "csv"})),
      file_(arguments.output, kind_of_output(arguments, of_shard_.has_value()), arguments.force) {
    if (of_shard_ && (!(arguments.emit + arguments.plot).empty() || (!arguments.format.empty() && format_ != "json"))) {
        bad_input("a shard writes JSON for merge; give --format, --emit and --plot to merge");
    }
    if (!arguments.emit.empty() && !arguments.format.empty()) {
        bad_input("--emit takes the report's place; drop --format");
    }
    if (arguments.emit_name && (arguments.emit != "c" || !is_name_in_c(*arguments.emit_name))) {
        bad_input("--emit-name goes with --emit c, and takes a name of letters, digits and underscores");
    }
    if (!arguments.plot.empty()) {
        plot_.emplace(arguments.plot, FileKind::drawing, arguments.force);
    }
}

std::string DiffOutput::rendered(const DiffDocument& document) const {
    if (!arguments_.emit.empty()) {
        tell("result", trim(diff_as_line(document.findings.report)));
        return arguments_.emit == "c" ? cases_as_c(document, arguments_.emit_name.value_or("assay"))
                                      : cases_as_csv(document);
    }
    if (of_shard_ || format_ == "json") {
        return json_text(of_shard_ ? part_as_json(document, *of_shard_) : document_as_json(document)) + '\n';
    }
    return format_ == "csv" ? diff_as_csv(document.findings.report) : document_as_text(document);
}

int DiffOutput::write(const DiffDocument& document) {
    if (plot_ && !document.findings.accuracy) {
        bad_input("--plot draws the errors that --exact finds; drop it");
    }
    file_.commit(rendered(document));
    if (plot_) {
        plot_->commit(accuracy_as_svg(document));
    }
    return document.findings.report.different == 0 ? 0 : 1;
}

void tell_origin(const DiffReport& report, bool quiet) {
    warn(report.warnings);
    warn(report.receipt_a.warnings);
    if (report.receipt_b.warnings != report.receipt_a.warnings) {
        warn(report.receipt_b.warnings);
    }
    if (!quiet) {
        tell("origin of A", describe(report.receipt_a));
        tell("origin of B",
             report.receipt_b.device.target == "host" ? describe(report.receipt_b.device) : describe(report.receipt_b));
    }
}

}  // namespace assay::cli
