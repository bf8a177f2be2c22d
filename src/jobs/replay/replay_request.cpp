#include "jobs/replay/replay_request.hpp"

#include <filesystem>
#include <memory>

#include "backend/devices.hpp"
#include "lang/modules.hpp"

namespace assay::replay {
namespace {

std::unique_ptr<Stage> open_stage(const ReplayRequest& request) {
    const ModuleHome home = home_of_module(request.options.module);
    std::unique_ptr<Backend> backend = open_local_backend_for(home.platform, request.device, home.target);
    return backend ? make_stage(std::move(backend)) : make_stage(open_device(request.device));
}

}  // namespace

void replay_all(const ReplayRequest& request, const ReplayListener& listener) {
    ReplayOptions options = request.options;
    const std::vector<std::string> folders = fixtures_in(request.folder);
    for (const std::string& folder : folders) {
        if (folders.size() > 1 && !request.options.output_folder.empty()) {
            options.output_folder = request.options.output_folder / std::filesystem::path(folder).filename();
        }
        try {
            const Fixture fixture = read_fixture(folder);
            listener.on_report(fixture, replay(fixture, *open_stage(request), options));
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported || !is_capture(folder)) {
                throw;
            }
            listener.on_refusal(folder, error);
        }
    }
}

bool may_use_gpu(const ReplayRequest& request) {
    return may_be_gpu(home_of_module(request.options.module).platform, request.device);
}

std::vector<std::string> all_warnings(const ReplayReport& report) {
    std::vector<std::string> warnings = report.warnings;
    if (!report.samples.empty() && !report.device.is_hardware) {
        warnings.emplace_back("these times are a model's, and say nothing of a GPU");
    }
    return warnings;
}

}  // namespace assay::replay
