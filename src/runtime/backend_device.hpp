#pragma once

#include <mutex>
#include <span>

#include "runtime/backend.hpp"
#include "runtime/block_pool.hpp"
#include "support/recent.hpp"

namespace assay {

/// Makes a Device of any Backend, in this process.
class BackendDevice final : public Device {
public:
    static constexpr size_t loaded_modules = 32;

    explicit BackendDevice(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}
    ~BackendDevice() override;

    [[nodiscard]] const DeviceInfo& info() const override { return backend_->info(); }
    Compilation compile(const Module& module) override;
    void run(const Launch& launch) override;
    Seconds run_timed(const Launch& launch) override;
    void keep_mapped(std::span<std::byte> host) override;

    /// False after an error that sticks.
    [[nodiscard]] bool is_alive() const;

private:
    class Placement;

    std::shared_ptr<LoadedModule> load(const Module& module);
    std::unique_ptr<Queue> take_queue();
    void run_between(const Launch& launch, Marker* start, Marker* stop);

    std::unique_ptr<Backend> backend_;
    std::mutex queues_mutex_;
    std::vector<std::unique_ptr<Queue>> idle_queues_;
    BlockPool blocks_{*backend_};
    std::mutex modules_mutex_;
    Recent<std::shared_ptr<LoadedModule>> modules_{loaded_modules};
    std::span<std::byte> mapped_;
    DeviceAddress mapped_address_ = 0;
};

}  // namespace assay
