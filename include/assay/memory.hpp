#pragma once

// The memory of a Runtime. Like all its handles, these are cheap to copy, and the last copy releases the thing.

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace assay {

/// An address as kernels see it. The host cannot follow it.
struct DevicePointer {
    uint64_t address = 0;

    DevicePointer operator+(size_t bytes) const { return {address + bytes}; }
    auto operator<=>(const DevicePointer&) const = default;
};

/// Memory on the device. Releasing it waits for all the device's work.
class DeviceMemory {
public:
    DeviceMemory() = default;

    /// A multiple of 256 for an allocation.
    [[nodiscard]] const DevicePointer& pointer() const { return pointer_; }
    [[nodiscard]] size_t size() const { return size_; }

    DevicePointer operator+(size_t bytes) const { return pointer_ + bytes; }
    operator DevicePointer() const { return pointer_; }

private:
    friend class RuntimeState;

    DevicePointer pointer_;
    size_t size_ = 0;
    std::shared_ptr<const void> owner_;
};

/// Pinned host memory. Copies to and from it are asynchronous, and it is mapped, so kernels reach it too.
/// Releasing it waits for all the device's work.
class HostMemory {
public:
    HostMemory() = default;

    [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

    template <typename Value>
    [[nodiscard]] std::span<Value> as() const {
        return {reinterpret_cast<Value*>(bytes_.data()), bytes_.size() / sizeof(Value)};
    }

    [[nodiscard]] const DevicePointer& pointer() const { return mapping_.pointer(); }

private:
    friend class RuntimeState;

    std::span<std::byte> bytes_;
    DeviceMemory mapping_;
};

/// Where a copy reads, on the device or on the host.
struct CopySource {
    CopySource(DevicePointer pointer) : address(pointer.address), is_on_device(true) {}
    CopySource(const DeviceMemory& memory) : CopySource(memory.pointer()) {}
    CopySource(const void* host) : address(reinterpret_cast<uintptr_t>(host)) {}
    CopySource(const HostMemory& memory) : CopySource(memory.bytes().data()) {}

    uint64_t address;
    bool is_on_device = false;
};

/// Where it writes.
struct CopyTarget : CopySource {
    CopyTarget(DevicePointer pointer) : CopySource(pointer) {}
    CopyTarget(const DeviceMemory& memory) : CopySource(memory) {}
    CopyTarget(void* host) : CopySource(host) {}
    CopyTarget(const HostMemory& memory) : CopySource(memory) {}
};

/// The part of a 2D array that a copy or fill covers.
struct Extent {
    size_t row_bytes = 0;
    size_t rows = 1;
};

}  // namespace assay
