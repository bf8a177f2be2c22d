#include "backend/hsa/hsa_backend.hpp"

#include <fmt/format.h>

#include "assay/amd_options.hpp"
#include "backend/host/queues.hpp"
#include "backend/hsa/dispatcher.hpp"

namespace assay::hsa {
namespace {

void* pointer(uint64_t address) {
    return reinterpret_cast<void*>(address);
}

class HsaBackend final : public Backend {
public:
    explicit HsaBackend(int ordinal)
        : agent_(ordinal),
          info_{.id = fmt::format("hsa:{}", ordinal),
                .name = agent_.text(agent_info_product_name),
                .target = agent_.text(agent_info_name),
                .driver = api_.version,
                .compiler = "none",
                .is_hardware = true} {}

    [[nodiscard]] const DeviceInfo& info() const override { return info_; }

    DeviceProperties properties() override {
        return {.multiprocessors = agent_.info<int>(agent_info_compute_unit_count),
                .warp_size = agent_.info<int>(agent_info_wavefront_size),
                .most_shared_bytes = AmdOptions::most_lds_bytes};
    }

    MemoryUse memory_use() override { return {agent_.info<uint64_t>(agent_info_memory_avail), agent_.device_bytes()}; }

    std::shared_ptr<LoadedModule> load(const Module& module) override {
        return load_module(agent_, info_.target, module);
    }

    DeviceAddress allocate(size_t bytes) override {
        return reinterpret_cast<uintptr_t>(agent_.allocate(agent_.device_pool, bytes));
    }
    void free(DeviceAddress address) noexcept override { api_.hsa_amd_memory_pool_free(pointer(address)); }

    std::pair<std::byte*, DeviceAddress> allocate_host(size_t bytes) override {
        std::byte* const host = agent_.allocate(agent_.host_pool, bytes);
        return {host, reinterpret_cast<uintptr_t>(host)};
    }

    void free_host(std::byte* host) noexcept override { api_.hsa_amd_memory_pool_free(host); }

    DeviceAddress map(std::span<std::byte> host, Mapping /*mapping*/) override {
        void* address = nullptr;
        api_.check(api_.hsa_amd_memory_lock_to_pool(host.data(), host.size(), &agent_.handle, 1, agent_.host_pool, 0,
                                                    &address),
                   "map the host's memory");
        return reinterpret_cast<uintptr_t>(address);
    }

    void unmap(std::span<std::byte> host, DeviceAddress /*address*/) noexcept override {
        api_.hsa_amd_memory_unlock(host.data());
    }

    std::unique_ptr<Queue> make_queue(QueueUse use) override { return queues_.make_queue(use); }
    std::unique_ptr<Marker> make_marker(bool /*timed*/) override { return queues_.make_marker(); }
    std::shared_ptr<Replay> instantiate(const std::vector<GraphNode>& nodes) override {
        return host::Queues::instantiate(nodes);
    }
    void synchronize() override { queues_.synchronize(); }

private:
    void execute(const KernelCall& call) { dispatcher_.run(call); }
    static void execute(const HostCall& call) { call(); }

    void execute(const CopyCall& copy) const {
        api_.throw_any_fault();
        for (size_t row = 0; row < copy.extent.rows; ++row) {
            api_.check(api_.hsa_memory_copy(pointer(copy.to.address + row * copy.to.pitch),
                                            pointer(copy.from.address + row * copy.from.pitch), copy.extent.row_bytes),
                       "copy memory");
        }
    }

    void execute(const FillCall& fill) const {
        constexpr size_t most_bytes = size_t{4} << 20;
        const std::vector<uint8_t> bytes(std::min(fill.extent.row_bytes, most_bytes), fill.value);
        for (size_t done = 0; done < fill.extent.row_bytes; done += bytes.size()) {
            execute(CopyCall{{fill.to + done, CopyCall::Memory::device, fill.pitch},
                             {reinterpret_cast<uintptr_t>(bytes.data()), CopyCall::Memory::ordinary},
                             {std::min(bytes.size(), fill.extent.row_bytes - done), fill.extent.rows}});
        }
    }

    Agent agent_;
    const Api& api_ = agent_.api;
    DeviceInfo info_;
    Dispatcher dispatcher_{agent_};
    host::Queues queues_{[this](const Command& command, QueueUse, const Timeline::Moment&) {
        std::visit([this](const auto& call) { this->execute(call); }, command);
    }};
};

}  // namespace

std::unique_ptr<Backend> open_backend(int ordinal) {
    return std::make_unique<HsaBackend>(ordinal);
}

}  // namespace assay::hsa
