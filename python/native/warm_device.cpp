#include "warm_device.hpp"

#include <fmt/format.h>

#include "backend/devices.hpp"
#include "frontend/snippet_options.hpp"
#include "jobs/common/json.hpp"
#include "unlocked.hpp"

namespace assay::python {

std::shared_ptr<Device> OpenDevice::for_platform(const Platform& platform) {
    const std::lock_guard lock(devices_mutex_);
    std::shared_ptr<Device>& device = devices_[depends_on_platform(name_) ? &platform : nullptr];
    if (!device) {
        device = open_device_for(platform, name_);
    }
    return device;
}

Probe OpenDevice::probe(const std::string& snippet, const Keywords& keywords) {
    std::string key;
    for (const auto& [name, value] : keywords) {
        key.append(name).append(value ? "=" : "").append(value.value_or("")).push_back('\0');
    }
    key.append(1, '\0').append(snippet);
    if (const std::lock_guard lock(probes_mutex_); const std::optional<Probe> known = probes_.find(key)) {
        return *known;
    }
    SnippetRequest request{.source = {snippet}, .device = name_};
    bool quiet = false;
    set_options(frontend::snippet_options(request, quiet), keywords);
    request.refuse_variants();
    Probe probe = request.make_probe(
        request.read(), [this](const Platform& platform, const std::string&) { return for_platform(platform); });
    if (request.is_self_contained()) {
        const std::lock_guard lock(probes_mutex_);
        probes_.add(key, probe);
    }
    return probe;
}

std::shared_ptr<OpenDevice> WarmDevice::open() {
    if (!open_ || mark_.is_inherited()) {
        close();
        open_ = std::make_unique<std::shared_ptr<OpenDevice>>(std::make_shared<OpenDevice>(name_));
        mark_ = {};
    }
    return *open_;
}

void WarmDevice::close() {
    if (mark_.is_inherited()) {
        // The parent's other threads may have been in the middle of changing it.
        [[maybe_unused]] const auto* const abandoned = open_.release();
    }
    open_.reset();
}

void bind_device(nb::module_& module) {
    nb::class_<WarmDevice>(module, "WarmDevice")
        .def(nb::init<std::string>())
        .def("close", &WarmDevice::close)
        .def("json", [](WarmDevice& device) {
            const std::shared_ptr<OpenDevice> open = device.open();
            const Unlocked unlocked;
            return json_text(json_of(open->for_platform(usual_platform())->info()));
        });
}

}  // namespace assay::python
