#include "runtime/api/state.hpp"

namespace assay {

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
    return bytes == 0 ? DeviceMemory() : state_->allocate(bytes);
}

HostMemory Runtime::allocate_host(size_t bytes) const {
    return bytes == 0 ? HostMemory() : state_->allocate_host(bytes);
}

HostMemory Runtime::pin(std::span<std::byte> bytes) const {
    return state_->pin(bytes);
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
    return Event(state_->make_event(options.timed));
}

void Runtime::synchronize() const {
    state_->synchronize();
}

}  // namespace assay
