#pragma once

#include <mutex>
#include <span>

#include "runtime/runtime.hpp"
#include "support/recent.hpp"

namespace assay {

/// Makes a Device of any Runtime, in this process.
class RuntimeDevice final : public Device {
public:
    static constexpr size_t loaded_modules = 32;

    explicit RuntimeDevice(std::unique_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}
    ~RuntimeDevice() override;

    [[nodiscard]] const DeviceInfo& info() const override { return runtime_->info(); }
    Compilation compile(const Module& module) override;
    void run(const Launch& launch) override;

    /// Maps host memory once, so that a GPU reaches streamed buffers inside it without a copy. It replaces the
    /// memory given before; an empty span just releases that. No launch may be running.
    void keep_mapped(std::span<std::byte> host);

private:
    class Placement;

    std::shared_ptr<LoadedModule> load(const Module& module);

    std::unique_ptr<Runtime> runtime_;
    std::mutex modules_mutex_;
    Recent<std::shared_ptr<LoadedModule>> modules_{loaded_modules};
    std::span<std::byte> mapped_;
    DeviceAddress mapped_address_ = 0;
};

}  // namespace assay
