#pragma once

#include <mutex>

#include "bindings.hpp"
#include "lang/platform.hpp"
#include "support/fork_mark.hpp"
#include "support/recent.hpp"

namespace assay::python {

/// What a device's name stands for, kept open, with the snippets that ran last. Threads may share one.
class OpenDevice {
public:
    explicit OpenDevice(std::string name) : name_(std::move(name)) {}

    [[nodiscard]] const std::string& name() const { return name_; }

    std::shared_ptr<Device> for_platform(const Platform& platform);
    Probe probe(const std::string& snippet, const Keywords& keywords);

private:
    static constexpr size_t kept_probes = 32;

    std::string name_;
    std::mutex devices_mutex_;
    std::map<const Platform*, std::shared_ptr<Device>> devices_;
    std::mutex probes_mutex_;
    Recent<Probe> probes_{kept_probes};
};

/// Python's hold on an OpenDevice. It needs the GIL.
class WarmDevice {
public:
    explicit WarmDevice(std::string name) : name_(std::move(name)) {}
    WarmDevice(const WarmDevice&) = delete;
    WarmDevice& operator=(const WarmDevice&) = delete;
    ~WarmDevice() { close(); }

    /// A forked process gets its own, as another thread may have held the locks of this one.
    std::shared_ptr<OpenDevice> open();

    void close();

private:
    std::string name_;
    ForkMark mark_;
    std::unique_ptr<std::shared_ptr<OpenDevice>> open_;
};

}  // namespace assay::python
