#include "runtime/runtime_device.hpp"

#include <functional>
#include <utility>

#include "runtime/launch.hpp"
#include "support/bits.hpp"

namespace assay {

/// Where one buffer is on the device for the length of a launch.
class RuntimeDevice::Placement {
public:
    Placement(const RuntimeDevice& device, const Buffer& buffer) : runtime_(device.runtime_.get()), buffer_(buffer) {
        const uintptr_t offset =
            reinterpret_cast<uintptr_t>(buffer.bytes.data()) - reinterpret_cast<uintptr_t>(device.mapped_.data());
        const bool inside_mapping = offset < device.mapped_.size() && offset % buffer_alignment == 0;
        if (!device.info().is_hardware) {
            // A mapping of its own lets a model check each access against the buffer's ends.
            address_ = runtime_->map(buffer.bytes, buffer.use != Buffer::Use::input);
            kind_ = Kind::mapped;
        } else if (buffer.streamed && inside_mapping) {
            address_ = device.mapped_address_ + offset;
        } else {
            address_ = runtime_->allocate(buffer.bytes.size());
            kind_ = Kind::allocated;
        }
    }

    Placement(Placement&& other) noexcept
        : runtime_(other.runtime_),
          buffer_(other.buffer_),
          address_(other.address_),
          kind_(std::exchange(other.kind_, Kind::borrowed)) {}

    ~Placement() {
        if (kind_ == Kind::mapped) {
            runtime_->unmap(buffer_.bytes, address_);
        } else if (kind_ == Kind::allocated) {
            runtime_->free(address_);
        }
    }

    [[nodiscard]] DeviceAddress address() const { return address_; }

    void upload() const {
        if (kind_ == Kind::allocated && buffer_.use != Buffer::Use::output) {
            runtime_->copy_to_device(address_, buffer_.bytes);
        }
    }

    void download() const {
        if (kind_ == Kind::allocated && buffer_.use != Buffer::Use::input) {
            runtime_->copy_to_host(buffer_.bytes, address_);
        }
    }

private:
    enum class Kind { borrowed, mapped, allocated };

    Runtime* runtime_;
    Buffer buffer_;
    DeviceAddress address_ = 0;
    Kind kind_ = Kind::borrowed;
};

RuntimeDevice::~RuntimeDevice() {
    if (!mapped_.empty()) {
        runtime_->unmap(mapped_, mapped_address_);
    }
}

void RuntimeDevice::keep_mapped(std::span<std::byte> host) {
    if (!mapped_.empty()) {
        runtime_->unmap(std::exchange(mapped_, {}), mapped_address_);
    }
    if (!host.empty() && info().is_hardware) {
        mapped_address_ = runtime_->map(host, true);
        mapped_ = host;
    }
}

std::shared_ptr<LoadedModule> RuntimeDevice::load(const Module& module) {
    const std::lock_guard lock(modules_mutex_);
    if (auto known = modules_.find(module.key())) {
        return *known;
    }
    std::shared_ptr<LoadedModule> loaded = runtime_->load(module);
    modules_.add(module.key(), loaded);
    return loaded;
}

Compilation RuntimeDevice::compile(const Module& module) {
    return load(module)->compilation();
}

void RuntimeDevice::run(const Launch& launch) {
    validate(launch);
    const std::shared_ptr<LoadedModule> module = load(launch.module);

    std::vector<Placement> placements;
    placements.reserve(launch.buffers.size());
    for (const Buffer& buffer : launch.buffers) {
        placements.emplace_back(*this, buffer).upload();
    }
    std::vector<std::byte> arguments = launch.arguments;
    for (const BufferPointer& pointer : launch.pointers) {
        store(&arguments[pointer.argument_offset], placements[pointer.buffer].address() + pointer.buffer_offset);
    }

    runtime_->launch(
        {*module, launch.kernel, launch.grid, launch.group, launch.shared_bytes, arguments, launch.timeout});
    for (const Placement& placement : placements) {
        placement.download();
    }
    runtime_->synchronize();
}

}  // namespace assay
