// diff --host and --exact.

#include <csignal>

#include "backend/devices.hpp"
#include "cli/reference_comparison.hpp"
#include "cli/terminal.hpp"
#include "report/table.hpp"
#include "runtime/launch.hpp"
#include "runtime/watched_device.hpp"
#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay::cli {
namespace {

/// A GPU runs in this process, so that its results need no copy.
std::shared_ptr<Device> open_watched_device(Isa language, const std::string& name) {
    std::unique_ptr<Backend> backend = open_local_backend_for(language, name);
    if (!backend || !backend->info().is_hardware) {
        return backend ? std::make_shared<BackendDevice>(std::move(backend)) : open_device_for(language, name);
    }
    return std::make_shared<WatchedDevice>(std::move(backend));
}

int report_incident(const Incident& incident, const DiffArguments& arguments, const Snippet& snippet) {
    const Seconds timeout = parse_timeout(arguments.a.timeout);
    if (incident.status == -SIGPIPE) {
        std::raise(SIGPIPE);
    }
    if (incident.activity == Activity::launch && !incident.status) {
        throw_timeout(timeout);
    }
    if (incident.activity != Activity::function) {
        fault("the worker process {}", describe_end(*incident.status));
    }
    std::vector<std::string> inputs;
    for (const Column& input : snippet.inputs()) {
        inputs.push_back(fmt::format("{}=0x{}", input.name, format_cell(incident.notes[inputs.size()], input.type)));
    }
    if (!incident.status) {
        fault("{} hangs on {}: it did not return within the time-out of {} s; if it is only slow, raise --timeout",
              *arguments.host, fmt::join(inputs, ", "), timeout.count());
    }
    fault("{} crashed on {}: its process {}", *arguments.host, fmt::join(inputs, ", "), describe_end(*incident.status));
}

std::optional<HostFunction> load_function(const DiffArguments& arguments, const Snippet& snippet) {
    if (!arguments.host) {
        AccuracyMeter::check_operands(ExactFunction::named(*arguments.exact), snippet);
        return std::nullopt;
    }
    HostSource source = HostSource::parse(*arguments.host);
    source.flags = command_words(arguments.host_flags);
    source.prototype = arguments.prototype;
    return HostFunction(source, snippet);
}

int compare(const DiffArguments& arguments, const Snippet& snippet) {
    const ReferenceComparison comparison(arguments, snippet);
    DiffOutput output = arguments.open_output();
    const std::optional<HostFunction> function = load_function(arguments, snippet);
    const Probe probe = arguments.a.make_probe(open_watched_device(snippet.isa(), arguments.a.device), snippet);

    ProgressLine progress("input", !arguments.a.quiet);
    const DiffDocument document = progress.during([&] {
        return function ? comparison.with_function(probe, *function, progress.callback())
                        : comparison.with_exact(probe, progress.callback());
    });
    const int status = output.write(document);
    tell_origin(document.findings.report, arguments.a.quiet);
    return status;
}

}  // namespace

int diff_against_host(DiffArguments& arguments) {
    arguments.require_no_second_snippet();
    if (arguments.a.reads_standard_input() && arguments.inputs.rows_file == "-") {
        bad_input("only one of the snippet and the rows can come from standard input; put the other in a file");
    }
    const Snippet snippet = read_side(arguments.a, arguments.a.read_text("snippet"), "");
    const auto ending = supervise(parse_timeout(arguments.a.timeout));
    if (!ending) {
        return compare(arguments, snippet);
    }
    const int* status = std::get_if<int>(&*ending);
    return status != nullptr ? *status : report_incident(std::get<Incident>(*ending), arguments, snippet);
}

}  // namespace assay::cli
