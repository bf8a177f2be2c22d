#include <algorithm>

#include "fixtures/chunks.hpp"
#include "jobs/replay/stage.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"

namespace assay::replay {
namespace {

/// Its addresses are made up: the top bits number a buffer, from 1.
class DeviceStage final : public Stage {
public:
    explicit DeviceStage(std::shared_ptr<Device> device) : device_(std::move(device)) {}

    [[nodiscard]] const DeviceInfo& info() const override { return device_->info(); }
    [[nodiscard]] bool has_real_addresses() const override { return false; }

    Compilation load(const Module& module, const VariablePlaces& /*wanted*/) override {
        return device_->compile(modules_.emplace_back(module));
    }

    std::optional<DeviceSpan> find_variable(size_t /*module*/, const std::string& /*name*/) override {
        return std::nullopt;
    }

    std::vector<DeviceAddress> place(const std::vector<DeviceSpan>& wanted) override {
        constexpr uint64_t most_bytes = uint64_t{1} << 30;
        std::vector<DeviceAddress> addresses;
        uint64_t total = 0;
        for (const DeviceSpan& span : wanted) {
            total += span.bytes;
            if (total >= most_bytes) {
                unsupported(
                    "the launch's memory is over a remote device's limit of 1 GiB; copy the folder, and replay it "
                    "there");
            }
            memory_.emplace_back(span.bytes);
            addresses.push_back(uint64_t{memory_.size()} << offset_bits);
        }
        return addresses;
    }

    std::span<std::byte> buffer() override { return buffer_; }
    void write(DeviceAddress to, std::span<const std::byte> from) override { std::ranges::copy(from, at(to)); }
    void read(std::span<std::byte> to, DeviceAddress from) override { std::copy_n(at(from), to.size(), to.begin()); }

    Seconds run(const StagedLaunch& staged, unsigned count, Seconds timeout) override {
        Launch launch{modules_[staged.module],   staged.kernel,   staged.shape.grid, staged.shape.group,
                      staged.shape.shared_bytes, staged.arguments};
        launch.timeout = timeout;
        launch.grouping = staged.shape.grouping;
        for (std::vector<std::byte>& bytes : memory_) {
            launch.buffers.push_back({bytes});
        }
        for (const uint32_t offset : staged.pointer_offsets) {
            const auto address = assay::load<DeviceAddress>(&staged.arguments[offset]);
            launch.pointers.push_back({offset, buffer_of(address), address & low_bits(offset_bits)});
        }
        Seconds time{0};
        for (unsigned round = 0; round < count; ++round) {
            time += device_->run_timed(launch);
        }
        return time;
    }

private:
    static constexpr unsigned offset_bits = 40;

    static uint32_t buffer_of(DeviceAddress address) { return (address >> offset_bits) - 1; }
    std::byte* at(DeviceAddress address) {
        return memory_[buffer_of(address)].data() + (address & low_bits(offset_bits));
    }

    std::shared_ptr<Device> device_;
    std::vector<Module> modules_;
    std::vector<std::vector<std::byte>> memory_;
    std::vector<std::byte> buffer_ = std::vector<std::byte>(block_bytes);
};

}  // namespace

std::unique_ptr<Stage> make_stage(std::shared_ptr<Device> device) {
    return std::make_unique<DeviceStage>(std::move(device));
}

}  // namespace assay::replay
