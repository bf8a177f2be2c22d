#include "jobs/recording/suite_request.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <memory>

#include "backend/devices.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay {
namespace {

template <typename Item, typename NameOf>
void keep_selected(const SuiteRequest& request, std::vector<Item>& probes, const NameOf& name_of) {
    std::erase_if(probes, [&](const Item& probe) {
        const auto matches = [&](const std::string& pattern) {
            return ::fnmatch(pattern.c_str(), name_of(probe).c_str(), 0) == 0;
        };
        return !request.only.empty() && std::ranges::none_of(request.only, matches);
    });
    if (probes.empty()) {
        bad_input("no probe's name matches {}; a pattern must match the whole name, with * for any text",
                  in_quotes(fmt::format("{}", fmt::join(request.only, " "))));
    }
}

/// `target` says which model is meant.
JobOptions job_options(const SuiteRequest& request, const ProbeSpec& first, const std::string& target,
                       const Progress& progress) {
    // Once the default has been chosen, every job must get that same device.
    const auto open = [name = std::make_shared<std::string>(request.device), &platform = first.language().platform,
                       target] {
        std::shared_ptr<Device> opened = open_device_for(platform, *name, target);
        if (name->empty()) {
            *name = opened->info().id;
        }
        return opened;
    };
    return {open, request.jobs, request.timeout, progress};
}

}  // namespace

Suite selected_suite(const SuiteRequest& request, const std::string& path) {
    Suite suite = read_suite(path);
    keep_selected(request, suite.probes, [](const ProbeSpec& probe) { return probe.name; });
    return suite;
}

RecordResult record(const RecordRequest& request, const Progress& progress) {
    if (request.output == "-") {
        bad_input("a recording needs a file, so that it can be resumed; name one with -o");
    }
    Suite suite = selected_suite(request, request.suite);
    const JobOptions options = job_options(request, suite.probes.front(), {}, progress);
    return record(std::move(suite), request.output, request.force, options, request.shard);
}

CheckReport check(const CheckRequest& request, const Progress& progress) {
    Recording recording = read_recording(request.recording);
    keep_selected(request, recording.probes, [](const ProbeRecord& probe) { return probe.spec.name; });
    const std::string reference = platform_of(recording.device).model(recording.device.target);
    const CheckOptions options{request.ranges, request.seed, reference.empty() ? nullptr : open_device(reference)};
    return check(recording, options,
                 job_options(request, recording.probes.front().spec, recording.device.target, progress), request.state,
                 request.force);
}

}  // namespace assay
