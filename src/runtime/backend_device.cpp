#include "runtime/backend_device.hpp"

#include <utility>

#include "runtime/launch.hpp"
#include "support/bits.hpp"

namespace assay {

/// Where one buffer is on the device for the length of a launch.
class BackendDevice::Placement {
public:
    Placement(BackendDevice& device, const Buffer& buffer) : device_(device), buffer_(buffer) {
        const uintptr_t offset = host().address - reinterpret_cast<uintptr_t>(device.mapped_.data());
        const bool inside_mapping = offset < device.mapped_.size() && offset % buffer_alignment == 0;
        if (!device.info().is_hardware) {
            // A mapping of its own lets a model check each access against the buffer's ends.
            using enum Backend::Mapping;
            place_.address =
                device.backend_->map(buffer.bytes, buffer.use == Buffer::Use::input ? read_only : writable);
            kind_ = Kind::mapped;
        } else if (buffer.streamed && inside_mapping) {
            place_.address = device.mapped_address_ + offset;
        } else {
            place_ = device.blocks_.take(buffer.bytes.size());
            kind_ = Kind::allocated;
        }
    }

    Placement(Placement&& other) noexcept
        : device_(other.device_),
          buffer_(other.buffer_),
          place_(other.place_),
          kind_(std::exchange(other.kind_, Kind::borrowed)) {}

    ~Placement() {
        if (kind_ == Kind::mapped) {
            device_.backend_->unmap(buffer_.bytes, place_.address);
        } else if (kind_ == Kind::allocated) {
            device_.blocks_.give_back(place_);
        }
    }

    [[nodiscard]] DeviceAddress address() const { return place_.address; }

    void upload(Queue& queue) const { copy_unless(Buffer::Use::output, queue, {address()}, host()); }
    void download(Queue& queue) const { copy_unless(Buffer::Use::input, queue, host(), {address()}); }

private:
    enum class Kind { borrowed, mapped, allocated };

    [[nodiscard]] CopyCall::End host() const {
        return {reinterpret_cast<uintptr_t>(buffer_.bytes.data()), CopyCall::Memory::ordinary};
    }

    void copy_unless(Buffer::Use use, Queue& queue, CopyCall::End to, CopyCall::End from) const {
        if (kind_ == Kind::allocated && buffer_.use != use && !buffer_.bytes.empty()) {
            queue.submit(CopyCall{to, from, {buffer_.bytes.size()}});
        }
    }

    BackendDevice& device_;
    Buffer buffer_;
    DeviceSpan place_;
    Kind kind_ = Kind::borrowed;
};

BackendDevice::~BackendDevice() {
    if (!mapped_.empty()) {
        backend_->unmap(mapped_, mapped_address_);
    }
}

void BackendDevice::keep_mapped(std::span<std::byte> host) {
    if (!mapped_.empty()) {
        backend_->unmap(std::exchange(mapped_, {}), mapped_address_);
    }
    if (!host.empty() && info().is_hardware) {
        try {
            mapped_address_ = backend_->map(host, Backend::Mapping::writable);
            mapped_ = host;
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::fault) {
                throw;  // Otherwise the buffers are copied.
            }
        }
    }
}

std::shared_ptr<LoadedModule> BackendDevice::load(const Module& module) {
    const std::lock_guard lock(modules_mutex_);
    if (auto known = modules_.find(module.key())) {
        return *known;
    }
    std::shared_ptr<LoadedModule> loaded = backend_->load(module);
    modules_.add(module.key(), loaded);
    return loaded;
}

Compilation BackendDevice::compile(const Module& module) {
    return load(module)->compilation();
}

void BackendDevice::run(const Launch& launch) {
    run_between(launch, nullptr, nullptr);
}

Seconds BackendDevice::run_timed(const Launch& launch) {
    const std::unique_ptr<Marker> start = backend_->make_marker(true);
    const std::unique_ptr<Marker> stop = backend_->make_marker(true);
    run_between(launch, start.get(), stop.get());
    return stop->since(*start);
}

/// Launches that run at once have a queue each, so that none waits for another's work.
std::unique_ptr<Queue> BackendDevice::take_queue() {
    const std::lock_guard lock(queues_mutex_);
    if (idle_queues_.empty()) {
        return backend_->make_queue(Backend::QueueUse::whole_launches);
    }
    std::unique_ptr<Queue> queue = std::move(idle_queues_.back());
    idle_queues_.pop_back();
    return queue;
}

void BackendDevice::run_between(const Launch& launch, Marker* start, Marker* stop) {
    validate(launch);
    std::unique_ptr<Queue> queue = take_queue();
    std::shared_ptr<LoadedModule> module = load(launch.module);
    if (module->remembers_launches()) {
        module = backend_->load(Module(module->compilation().machine_code));
    }
    KernelCall call = make_call(kernel_of(module, launch.kernel), shape_of(launch), launch.arguments);
    call.timeout = launch.timeout;
    call.is_alone = true;
    call.checks = launch.checks;

    std::vector<Placement> placements;
    placements.reserve(launch.buffers.size());
    for (const Buffer& buffer : launch.buffers) {
        placements.emplace_back(*this, buffer).upload(*queue);
        call.buffers.push_back({placements.back().address(), buffer.bytes.size()});
    }
    for (const BufferPointer& pointer : launch.pointers) {
        store(&call.arguments[pointer.argument_offset], placements[pointer.buffer].address() + pointer.buffer_offset);
    }

    const auto mark = [&](Marker* marker) {
        if (marker != nullptr) {
            queue->record(*marker);
        }
    };
    const std::shared_ptr<const LoadedKernel> in_use = call.kernel;
    mark(start);
    queue->submit(std::move(call));
    mark(stop);
    for (const Placement& placement : placements) {
        placement.download(*queue);
    }
    queue->synchronize();
    const std::lock_guard lock(queues_mutex_);
    idle_queues_.push_back(std::move(queue));
}

bool BackendDevice::is_alive() const {
    try {
        backend_->synchronize();
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace assay
