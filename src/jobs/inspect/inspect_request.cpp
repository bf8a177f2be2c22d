#include "jobs/inspect/inspect_request.hpp"

#include <algorithm>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include "backend/devices.hpp"
#include "lang/modules.hpp"
#include "resources/occupancy.hpp"

namespace assay {
namespace {

void sort_kernels(KernelOrder order, std::vector<resources::Kernel>& kernels) {
    const auto rising = [&](auto key) { std::ranges::stable_sort(kernels, {}, key); };
    const auto falling = [&](auto key) { std::ranges::stable_sort(kernels, std::greater(), key); };
    switch (order) {
        case KernelOrder::name: return rising(&resources::Kernel::name);
        case KernelOrder::target:
            return rising([](const resources::Kernel& kernel) {
                return std::pair(kernel.target.find_last_of("0123456789"), std::string_view(kernel.target));
            });
        case KernelOrder::registers: return falling(&resources::Kernel::registers);
        case KernelOrder::shared: return falling(&resources::Kernel::static_shared_bytes);
        case KernelOrder::stack: return falling(&resources::Kernel::stack_bytes);
        case KernelOrder::spills: return falling(&resources::Kernel::spills);
        case KernelOrder::occupancy:
            return rising([](const resources::Kernel& kernel) { return require_occupancy(kernel).percent; });
    }
}

}  // namespace

bool InspectRequest::needs_driver() const {
    return read_drivers_module(files.front()).has_value();
}

InspectResult inspect_modules(const InspectRequest& request) {
    InspectResult result{resources::inspect(request.files, request.options)};
    std::vector<resources::Kernel>& kernels = result.inspection.kernels;
    if (request.order) {
        sort_kernels(*request.order, kernels);
    }
    const auto has_launch = [](const resources::Kernel& kernel) {
        return kernel.launch.threads || kernel.launch.dynamic_shared_bytes;
    };
    result.with_occupancy = request.order == KernelOrder::occupancy || std::ranges::any_of(kernels, has_launch);
    if (result.with_occupancy) {
        result.warnings = occupancy_warnings(kernels);
    }
    return result;
}

DriverInspection inspect_with_driver(const InspectRequest& request) {
    const std::shared_ptr<Device> device =
        open_device_for(home_of_module(request.files.front()).platform, request.device);
    return {device->info(), resources::kernels_from_driver(request.files, *device, request.options.kernel_pattern)};
}

}  // namespace assay
