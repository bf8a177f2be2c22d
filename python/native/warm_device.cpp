#include "warm_device.hpp"

#include <fmt/format.h>

#include "cli/diff_arguments.hpp"
#include "probe/json.hpp"
#include "unlocked.hpp"

namespace assay::python {

std::shared_ptr<Device> OpenDevice::for_language(Isa language) {
    const std::lock_guard lock(devices_mutex_);
    std::shared_ptr<Device>& device = devices_[cli::depends_on_language(name_) ? cli::family_of(language) : Isa::ptx];
    if (!device) {
        device = open_device_for(language, name_);
    }
    return device;
}

Probe OpenDevice::probe(const std::string& snippet, const Flags& flags) {
    const std::string key = fmt::format("{}\n\n{}", fmt::join(flags, "\n"), snippet);
    if (const std::lock_guard lock(probes_mutex_); const std::optional<Probe> known = probes_.find(key)) {
        return *known;
    }
    cli::ProbeArguments arguments{.snippet = snippet};
    cli::parse_options(arguments.options(), flags);
    arguments.refuse_variants();
    const Snippet parsed = cli::read_side(arguments, arguments.read_text("snippet"), "");
    Probe probe = arguments.make_probe(for_language(parsed.isa()), parsed);
    if (arguments.is_self_contained()) {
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
            return json_text(json_of(open->for_language(Isa::ptx)->info()));
        });
}

}  // namespace assay::python
