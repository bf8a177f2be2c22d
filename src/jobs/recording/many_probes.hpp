#pragma once

#include <functional>
#include <memory>

#include "assay/diff.hpp"

namespace assay {

/// How a job over many probes uses the machine.
struct JobOptions {
    /// Called once for each probe in progress at a time, so that a fault in one disturbs no other.
    std::function<std::shared_ptr<Device>()> open_device;

    unsigned jobs = 0;  ///< Probes in progress at a time; 0 chooses.
    Seconds timeout = default_timeout;
    Progress progress;
};

/// Calls `work` for each index below `count`, in parallel. `first_device` came from `options.open_device`.
void for_each_probe(size_t count, const std::shared_ptr<Device>& first_device, const JobOptions& options,
                    const std::function<void(size_t index, const std::shared_ptr<Device>& device)>& work);

/// Whether answers that it gave earlier still hold, if its info is the same. Another program may have changed in a file
/// that assay cannot know of.
inline bool is_known_by_its_info(const DeviceInfo& device) {
    return !device.id.starts_with("exec") && (device.is_hardware || !device.is_remote);
}

}  // namespace assay
