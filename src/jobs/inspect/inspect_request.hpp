#pragma once

#include <optional>
#include <string>
#include <vector>

#include "resources/inspect.hpp"
#include "resources/shaders.hpp"

namespace assay {

/// Numbers go from the worst to the best.
enum class KernelOrder : uint8_t { name, target, registers, shared, stack, spills, occupancy };

struct InspectRequest {
    std::vector<std::string> files;
    resources::InspectOptions options;
    std::optional<KernelOrder> order;
    std::string device;  ///< For modules that only a driver can compile.

    [[nodiscard]] bool needs_driver() const;
};

struct InspectResult {
    resources::Inspection inspection;
    bool with_occupancy = false;
    std::vector<std::string> warnings;
};

InspectResult inspect_modules(const InspectRequest& request);

struct DriverInspection {
    DeviceInfo device;
    std::vector<resources::DriverKernel> kernels;
};

DriverInspection inspect_with_driver(const InspectRequest& request);

}  // namespace assay
