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

Runtime::Runtime(std::unique_ptr<Backend> backend) : state_(std::make_shared<RuntimeState>(std::move(backend))) {}

const DeviceInfo& Runtime::info() const {
    return state_->backend->info();
}

DeviceProperties Runtime::properties() const {
    return state_->backend->properties();
}

MemoryUse Runtime::memory_use() const {
    return state_->backend->memory_use();
}

Counters Runtime::counters() const {
    const std::lock_guard lock(state_->mutex);
    return state_->counters;
}

DeviceMemory Runtime::allocate(size_t bytes) const {
    if (bytes == 0) {
        return {};
    }
    Backend& backend = *state_->backend;
    const DeviceAddress address = backend.allocate(bytes);
    return state_->adopt({{address, bytes}}, [&backend, address] { backend.free(address); });
}

HostMemory Runtime::allocate_host(size_t bytes) const {
    if (bytes == 0) {
        return {};
    }
    Backend& backend = *state_->backend;
    const auto [host, address] = backend.allocate_host(bytes);
    return state_->adopt_host({{address, bytes}, host}, [&backend, start = host] { backend.free_host(start); });
}

HostMemory Runtime::pin(std::span<std::byte> bytes) const {
    if (bytes.empty() || bytes.data() == nullptr) {
        bad_input("there is no memory to pin");
    }
    if (state_->allocations.at_host(reinterpret_cast<uintptr_t>(bytes.data()), bytes.size())) {
        fail(Status::already_pinned, "some of this memory is pinned already");
    }
    Backend& backend = *state_->backend;
    const DeviceAddress address = backend.map(bytes, Backend::Mapping::pinned);
    return state_->adopt_host({{address, bytes.size()}, bytes.data()},
                              [&backend, bytes, address] { backend.unmap(bytes, address); });
}

std::optional<DevicePointer> Runtime::device_pointer(const void* host) const {
    const auto entry = state_->allocations.at_host(reinterpret_cast<uintptr_t>(host));
    if (!entry) {
        return std::nullopt;
    }
    return DevicePointer{entry->device.address} + (static_cast<const std::byte*>(host) - entry->host);
}

void* Runtime::host_view(DevicePointer pointer) const {
    const auto entry = state_->allocations.at_device(pointer.address);
    return entry && entry->host != nullptr ? entry->host + (pointer.address - entry->device.address) : nullptr;
}

bool Runtime::owns(DevicePointer pointer) const {
    return state_->allocations.at_device(pointer.address).has_value();
}

void Runtime::copy(CopyTarget to, CopySource from, size_t bytes) const {
    copy_2d(to, bytes, from, bytes, {bytes});
}

void Runtime::copy_2d(CopyTarget to, size_t to_pitch, CopySource from, size_t from_pitch, Extent extent) const {
    default_stream().copy_2d(to, to_pitch, from, from_pitch, extent);
    default_stream().synchronize();
}

void Runtime::fill(DevicePointer to, uint8_t value, size_t bytes) const {
    default_stream().fill(to, value, bytes);
    default_stream().synchronize();
}

Library Runtime::load(const Module& module) const {
    Library library(state_, state_->backend->load(module));
    const std::lock_guard lock(state_->mutex);
    ++state_->counters.module_loads;
    return library;
}

Kernel Runtime::kernel(const Module& module, const std::string& name) const {
    const std::lock_guard lock(state_->modules_mutex);
    auto known = state_->modules.find(module.key());
    if (known == state_->modules.end()) {
        known = state_->modules.emplace(module.key(), load(module).module_).first;
    }
    return Library(state_, known->second).kernel(name);
}

Stream Runtime::default_stream() const {
    return Stream({state_, &state_->default_stream});
}

Stream Runtime::make_stream(StreamOptions options) const {
    using enum StreamState::Kind;
    return Stream(std::make_shared<StreamState>(*state_, options.non_blocking ? non_blocking : blocking));
}

Event Runtime::make_event(EventOptions options) const {
    return Event(
        std::make_shared<EventState>(EventState{state_, state_->backend->make_marker(options.timed), options.timed}));
}

void Runtime::synchronize() const {
    {
        const std::lock_guard lock(state_->mutex);
        for (const StreamState* stream : state_->capturing_streams) {
            stream->forbid_capture(Status::capture_unsupported,
                                   "the host cannot wait for the device while a stream is capturing; end the capture");
        }
        ++state_->counters.host_waits;
    }
    state_->backend->synchronize();
}

}  // namespace assay
