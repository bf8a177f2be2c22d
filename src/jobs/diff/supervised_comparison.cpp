#include "jobs/diff/supervised_comparison.hpp"

#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/devices.hpp"
#include "jobs/diff/reference_comparison.hpp"
#include "number/cell.hpp"
#include "runtime/launch.hpp"
#include "runtime/watched_device.hpp"
#include "support/fail.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

/// A GPU runs in this process, so that its results need no copy.
std::shared_ptr<Device> open_watched_device(const Platform& platform, const std::string& name) {
    std::unique_ptr<Backend> backend = open_local_backend_for(platform, name);
    if (!backend || !backend->info().is_hardware) {
        return backend ? std::make_shared<BackendDevice>(std::move(backend)) : open_device_for(platform, name);
    }
    return std::make_shared<WatchedDevice>(std::move(backend));
}

[[noreturn]] void report_incident(const Incident& incident, const DiffRequest& request, const Snippet& snippet) {
    const Seconds timeout = request.a.timeout;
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
              *request.host, fmt::join(inputs, ", "), timeout.count());
    }
    fault("{} crashed on {}: its process {}", *request.host, fmt::join(inputs, ", "), describe_end(*incident.status));
}

std::optional<HostFunction> load_function(const DiffRequest& request, const Snippet& snippet) {
    if (!request.host) {
        AccuracyMeter::check_operands(ExactFunction(*request.exact, snippet.inputs(), Rounding::nearest_even), snippet);
        return std::nullopt;
    }
    HostSource source = HostSource::parse(*request.host);
    source.flags = command_words(request.host_flags);
    source.prototype = request.prototype;
    return HostFunction(source, snippet);
}

}  // namespace

int compare_supervised(const DiffRequest& request, const std::function<int(const RunComparison&)>& use) {
    const Snippet snippet = request.read_only_snippet();
    if (const auto ending = supervise(request.a.timeout)) {
        if (const Incident* incident = std::get_if<Incident>(&*ending)) {
            report_incident(*incident, request, snippet);
        }
        return std::get<int>(*ending);
    }
    const ReferenceComparison comparison(request, snippet);
    return use([&](const Progress& progress) {
        const std::optional<HostFunction> function = load_function(request, snippet);
        if (function && request.is_host_side_a) {
            return comparison.with_exact({snippet, *function}, progress);
        }
        const Probe probe = request.a.make_probe(snippet, open_watched_device);
        return function ? comparison.with_function(probe, *function, progress) : comparison.with_exact(probe, progress);
    });
}

}  // namespace assay
