#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jobs/replay/replay.hpp"

namespace assay::replay {

struct ReplayRequest {
    std::string folder;  ///< A capture, a folder of captures, or a plain fixture.
    std::string device;
    ReplayOptions options;
};

/// A capture that cannot run here is refused, and the others go on.
struct ReplayListener {
    std::function<void(const Fixture& fixture, const ReplayReport& report)> on_report;
    std::function<void(const std::string& folder, const Error& reason)> on_refusal;
};

/// A GPU runs in this process, and after a fault on it the process should end.
void replay_all(const ReplayRequest& request, const ReplayListener& listener);

bool may_use_gpu(const ReplayRequest& request);

/// The report's own, and any about its times.
std::vector<std::string> all_warnings(const ReplayReport& report);

}  // namespace assay::replay
