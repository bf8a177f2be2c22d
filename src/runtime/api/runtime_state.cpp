#include "runtime/api/state.hpp"
#include "support/fail.hpp"

namespace assay {
namespace {

class MemoryOwner {
public:
    MemoryOwner(std::shared_ptr<RuntimeState> runtime, Allocations::Entry entry, std::function<void()> release)
        : runtime_(std::move(runtime)), entry_(entry), release_(std::move(release)) {
        runtime_->allocations.add(entry);
    }
    MemoryOwner(const MemoryOwner&) = delete;
    MemoryOwner& operator=(const MemoryOwner&) = delete;
    ~MemoryOwner() {
        runtime_->allocations.remove(entry_);
        runtime_->finish_work();
        release_();
    }

private:
    std::shared_ptr<RuntimeState> runtime_;
    Allocations::Entry entry_;
    std::function<void()> release_;
};

}  // namespace

void RuntimeState::finish_work() const noexcept {
    try {
        backend->synchronize();
    } catch (const Error&) {
        return;
    }
}

DeviceMemory RuntimeState::adopt(Allocations::Entry entry, std::function<void()> release) {
    DeviceMemory memory;
    memory.pointer_ = {entry.device.address};
    memory.size_ = entry.device.bytes;
    memory.owner_ = std::make_shared<MemoryOwner>(shared_from_this(), entry, std::move(release));
    return memory;
}

HostMemory RuntimeState::adopt_host(Allocations::Entry entry, std::function<void()> release) {
    HostMemory memory;
    memory.bytes_ = {entry.host, entry.device.bytes};
    memory.mapping_ = adopt(entry, std::move(release));
    return memory;
}

void RuntimeState::require_own(const RuntimeState& other, std::string_view handle) const {
    if (&other != this) {
        fail(Status::invalid_handle, "the {} belongs to another runtime", handle);
    }
}

void RuntimeState::count_host_wait() {
    const std::lock_guard lock(mutex);
    ++counters.host_waits;
}

DeviceMemory RuntimeState::allocate(size_t bytes) {
    const DeviceAddress address = backend->allocate(bytes);
    return adopt({{address, bytes}}, [this, address] { backend->free(address); });
}

HostMemory RuntimeState::allocate_host(size_t bytes) {
    const auto [host, address] = backend->allocate_host(bytes);
    return adopt_host({{address, bytes}, host}, [this, start = host] { backend->free_host(start); });
}

HostMemory RuntimeState::pin(std::span<std::byte> bytes) {
    if (bytes.empty() || bytes.data() == nullptr) {
        bad_input("there is no memory to pin");
    }
    if (allocations.at_host(reinterpret_cast<uintptr_t>(bytes.data()), bytes.size())) {
        fail(Status::already_pinned, "some of this memory is pinned already");
    }
    const DeviceAddress address = backend->map(bytes, Backend::Mapping::pinned);
    return adopt_host({{address, bytes.size()}, bytes.data()},
                      [this, bytes, address] { backend->unmap(bytes, address); });
}

std::shared_ptr<EventState> RuntimeState::make_event(bool is_timed) {
    return std::make_shared<EventState>(EventState{shared_from_this(), backend->make_marker(is_timed), is_timed});
}

void RuntimeState::synchronize() {
    {
        const std::lock_guard lock(mutex);
        for (const StreamState* stream : capturing_streams) {
            stream->forbid_capture(Status::capture_unsupported,
                                   "the host cannot wait for the device while a stream is capturing; end the capture");
        }
        ++counters.host_waits;
    }
    backend->synchronize();
}

}  // namespace assay
