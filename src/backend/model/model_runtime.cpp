#include "backend/model/model_runtime.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "model/address_space.hpp"
#include "model/module.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::model {
namespace {

/// Every call finishes its work before it returns.
class ModelRuntime final : public Runtime {
public:
    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    std::shared_ptr<LoadedModule> load(const Module& module) override { return std::make_shared<ModelModule>(module); }

    DeviceAddress allocate(size_t bytes) override {
        std::vector<std::byte> block(bytes);
        const DeviceAddress address = map(block, true);
        const std::lock_guard lock(mutex_);
        allocations_.emplace(address, std::move(block));
        return address;
    }

    void free(DeviceAddress address) noexcept override {
        const std::lock_guard lock(mutex_);
        memory_.remove(address);
        allocations_.erase(address);
    }

    DeviceAddress map(std::span<std::byte> host, bool writable) override {
        const std::lock_guard lock(mutex_);
        return memory_.add(host, writable);
    }

    void unmap(std::span<std::byte> /*host*/, DeviceAddress address) noexcept override { free(address); }

    void copy_to_device(DeviceAddress to, std::span<const std::byte> from) override {
        std::ranges::copy(from, reach(to, from.size()));
    }

    void copy_to_host(std::span<std::byte> to, DeviceAddress from) override {
        std::copy_n(reach(from, to.size()), to.size(), to.begin());
    }

    void launch(const KernelCall& call) override {
        std::unique_lock lock(mutex_);
        AddressSpace memory = memory_;
        lock.unlock();
        static_cast<const ModelModule&>(call.module).launch(call, std::move(memory));
    }

    void synchronize() override {}

private:
    std::byte* reach(DeviceAddress address, size_t bytes) {
        const std::lock_guard lock(mutex_);
        const Region* region = memory_.find(address);
        if (region == nullptr || !region->holds(address, bytes)) {
            bad_input("a copy of {} at address {:#x} is outside every allocation", counted(bytes, "byte"), address);
        }
        return region->at(address);
    }

    DeviceInfo info_{.id = "model",
                     .name = "Hopper in software",
                     .target = "sm_90a",
                     .driver = "assay " ASSAY_VERSION,
                     .compiler = "none",
                     .ptx_version = "9.0"};
    std::mutex mutex_;
    AddressSpace memory_;
    std::map<DeviceAddress, std::vector<std::byte>> allocations_;
};

}  // namespace

std::unique_ptr<Runtime> open_runtime(std::string_view target) {
    if (!target.empty() && target != "sm_90a" && target != "sm_90") {
        unsupported("device model:{} is not available: the only model is of sm_90a; choose -d model",
                    target.substr(0, 40));
    }
    return std::make_unique<ModelRuntime>();
}

}  // namespace assay::model
