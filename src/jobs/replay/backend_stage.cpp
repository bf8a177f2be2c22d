#include <algorithm>
#include <numeric>

#include "fixtures/chunks.hpp"
#include "jobs/replay/stage.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/interrupt.hpp"
#include "support/polling.hpp"
#include "support/text.hpp"

namespace assay::replay {
namespace {

/// All that must not be released while a kernel is running.
struct Holdings {
    std::unique_ptr<Backend> backend;
    std::unique_ptr<Queue> queue = backend->make_queue(Backend::QueueUse::stream);
    std::unique_ptr<Marker> start = backend->make_marker(true);
    std::unique_ptr<Marker> stop = backend->make_marker(true);
    std::vector<std::shared_ptr<LoadedModule>> modules;
    std::vector<DeviceSpan> fixed;
    std::vector<DeviceAddress> allocated;
    std::byte* pinned = nullptr;

    explicit Holdings(std::unique_ptr<Backend> opened) : backend(std::move(opened)) {}
    Holdings(const Holdings&) = delete;
    Holdings& operator=(const Holdings&) = delete;
    ~Holdings() {
        std::ranges::for_each(fixed, [this](DeviceSpan span) { backend->free_at(span); });
        std::ranges::for_each(allocated, [this](DeviceAddress address) { backend->free(address); });
        if (pinned != nullptr) {
            backend->free_host(pinned);
        }
    }
};

class BackendStage final : public Stage {
public:
    explicit BackendStage(std::unique_ptr<Backend> backend) : held_(std::make_unique<Holdings>(std::move(backend))) {}
    BackendStage(const BackendStage&) = delete;
    BackendStage& operator=(const BackendStage&) = delete;
    ~BackendStage() override {
        if (may_be_running_) {
            [[maybe_unused]] static Holdings* abandoned = nullptr;
            abandoned = held_.release();  // Releasing them would wait for the kernel.
        }
    }

    [[nodiscard]] const DeviceInfo& info() const override { return backend_.info(); }
    [[nodiscard]] bool has_real_addresses() const override { return true; }

    Compilation load(const Module& module, const VariablePlaces& wanted) override {
        return held_->modules.emplace_back(backend_.load_at(module, wanted))->compilation();
    }

    std::optional<DeviceSpan> find_variable(size_t module, const std::string& name) override {
        return held_->modules[module]->find_variable(name);
    }

    std::vector<DeviceAddress> place(const std::vector<DeviceSpan>& wanted) override {
        require_room(wanted);
        std::vector<DeviceAddress> addresses = place_in_pages(wanted);
        for (size_t index = 0; index < wanted.size(); ++index) {
            if (addresses[index] == 0) {
                addresses[index] = held_->allocated.emplace_back(backend_.allocate(wanted[index].bytes));
            }
        }
        return addresses;
    }

    std::span<std::byte> buffer() override {
        if (!info().is_hardware) {
            ordinary_.resize(block_bytes);
            return ordinary_;
        }
        if (held_->pinned == nullptr) {
            held_->pinned = backend_.allocate_host(block_bytes).first;
        }
        return {held_->pinned, block_bytes};
    }

    void write(DeviceAddress to, std::span<const std::byte> from) override { copy({to}, host(from), from.size()); }
    void read(std::span<std::byte> to, DeviceAddress from) override { copy(host(to), {from}, to.size()); }

    Seconds run(const StagedLaunch& launch, unsigned count, Seconds timeout) override {
        KernelCall call =
            make_call(kernel_of(held_->modules[launch.module], launch.kernel), launch.shape, launch.arguments);
        call.timeout = timeout;
        call.is_alone = true;
        Queue& queue = *held_->queue;
        queue.record(*held_->start);
        for (unsigned round = 0; round < count; ++round) {
            queue.submit(call);
        }
        queue.record(*held_->stop);
        if (info().is_hardware) {
            await_gpu(timeout, count);
        }
        queue.synchronize();
        return held_->stop->since(*held_->start);
    }

private:
    void require_room(const std::vector<DeviceSpan>& wanted) const {
        uint128 total = 0;
        for (const DeviceSpan& span : wanted) {
            total += span.bytes;
        }
        if (const size_t room = backend_.memory_use().total_bytes; total > room) {
            unsupported("the launch's memory is {} bytes, and {} has {}", total, info().id, counted(room, "byte"));
        }
    }

    /// Spans that share a page stand or fall together. The others get 0.
    std::vector<DeviceAddress> place_in_pages(const std::vector<DeviceSpan>& wanted) {
        const uint64_t page = backend_.page_bytes();
        std::vector<size_t> order(wanted.size());
        std::iota(order.begin(), order.end(), 0);
        std::erase_if(order, [&](size_t index) { return wanted[index].address == 0; });
        std::ranges::sort(order, {}, [&](size_t index) { return wanted[index].address; });

        std::vector<DeviceAddress> addresses(wanted.size());
        for (auto first = order.begin(), end = first; first != order.end(); first = end) {
            const uint64_t start = wanted[*first].address / page * page;
            uint64_t stop = start;
            for (; end != order.end() && (end == first || wanted[*end].address < stop); ++end) {
                stop = round_up(wanted[*end].address + wanted[*end].bytes, page);
            }
            if (backend_.allocate_at({start, stop - start})) {
                held_->fixed.push_back({start, stop - start});
                std::for_each(first, end, [&](size_t index) { addresses[index] = wanted[index].address; });
            }
        }
        return addresses;
    }

    static CopyCall::End host(std::span<const std::byte> bytes) {
        return {reinterpret_cast<uintptr_t>(bytes.data()), CopyCall::Memory::ordinary};
    }

    void copy(CopyCall::End to, CopyCall::End from, size_t bytes) {
        held_->queue->submit(CopyCall{to, from, {bytes}});
        held_->queue->synchronize();
    }

    /// A model stops its own kernels.
    void await_gpu(Seconds timeout, unsigned count) {
        const auto is_done = [this] {
            may_be_running_ = false;
            may_be_running_ = !held_->stop->is_reached();
            check_interrupt();
            return !may_be_running_;
        };
        if (!poll_for(timeout * count, is_done)) {
            throw_timeout(timeout * count);
        }
    }

    std::unique_ptr<Holdings> held_;
    Backend& backend_ = *held_->backend;
    std::vector<std::byte> ordinary_;
    bool may_be_running_ = false;
};

}  // namespace

std::unique_ptr<Stage> make_stage(std::unique_ptr<Backend> backend) {
    return std::make_unique<BackendStage>(std::move(backend));
}

}  // namespace assay::replay
