#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "assay/device.hpp"
#include "assay/memory.hpp"

namespace assay {

class LoadedKernel;
class LoadedModule;
class RuntimeState;

/// Where a parameter lies among a kernel's argument bytes.
struct Parameter {
    uint32_t offset = 0;
    uint32_t bytes = 0;

    bool operator==(const Parameter&) const = default;
};

struct LaunchShape {
    Dim3 grid;
    Dim3 group;
    uint32_t shared_bytes = 0;  ///< Dynamic shared memory. More than 48 KiB needs no further call.
    Grouping grouping;
};

/// The bytes of one argument, borrowed for the length of a call. Memory stands for its device pointer.
class Argument {
public:
    template <typename Value>
    requires std::is_trivially_copyable_v<Value> Argument(const Value& value)
        : bytes_(std::as_bytes(std::span(&value, 1))) {}
    Argument(const DeviceMemory& memory) : Argument(memory.pointer()) {}
    Argument(const HostMemory& memory) : Argument(memory.pointer()) {}

    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

private:
    std::span<const std::byte> bytes_;
};

/// It keeps its library loaded.
class Kernel {
public:
    [[nodiscard]] const std::string& name() const;
    [[nodiscard]] const std::vector<Parameter>& parameters() const;
    [[nodiscard]] size_t argument_bytes() const;
    [[nodiscard]] size_t static_shared_bytes() const;

private:
    friend class Library;
    friend class Stream;

    Kernel(std::shared_ptr<RuntimeState> runtime, std::shared_ptr<const LoadedKernel> kernel)
        : runtime_(std::move(runtime)), kernel_(std::move(kernel)) {}

    std::shared_ptr<RuntimeState> runtime_;
    std::shared_ptr<const LoadedKernel> kernel_;
};

/// A module on a device. Its variables keep their values from one launch to the next.
class Library {
public:
    [[nodiscard]] Kernel kernel(const std::string& name) const;

    /// A .global or .const variable, for copies and fills.
    [[nodiscard]] DeviceMemory variable(const std::string& name) const;

    [[nodiscard]] const Compilation& compilation() const;

private:
    friend class Runtime;

    Library(std::shared_ptr<RuntimeState> runtime, std::shared_ptr<LoadedModule> module)
        : runtime_(std::move(runtime)), module_(std::move(module)) {}

    std::shared_ptr<RuntimeState> runtime_;
    std::shared_ptr<LoadedModule> module_;
};

}  // namespace assay
