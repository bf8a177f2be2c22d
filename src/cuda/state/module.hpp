#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/state/compiler.hpp"
#include "cuda/state/memory.hpp"
#include "lang/sass/cubin.hpp"

namespace assay::libcuda {

class Function;

/// A module's code on the device, with its variables.
class LoadedCode {
public:
    explicit LoadedCode(assay::Module code);
    LoadedCode(const LoadedCode&) = delete;
    LoadedCode& operator=(const LoadedCode&) = delete;
    ~LoadedCode();

    [[nodiscard]] const assay::Module& code() const { return code_; }
    [[nodiscard]] const std::shared_ptr<LoadedModule>& on_device() const { return on_device_; }

    /// Null in libassay_cudart, where the code may be of any kind.
    [[nodiscard]] const sass::Cubin* cubin() const { return cubin_ ? &*cubin_ : nullptr; }

    /// Throws an Error if the cubin has none of that name.
    [[nodiscard]] const sass::Cubin::Kernel& kernel_in_cubin(const std::string& name) const;

    /// From then on, copies can reach it.
    DeviceSpan variable(const std::string& name);

private:
    VariablePlaces place_managed_variables();
    void move_to_host(const VariablePlaces& managed);

    assay::Module code_;
    std::optional<sass::Cubin> cubin_;
    std::vector<std::shared_ptr<Allocation>> managed_;
    std::shared_ptr<LoadedModule> on_device_;
    std::mutex mutex_;
    std::map<std::string, DeviceMemory> variables_;
};

/// A CUmodule, a CUlibrary, or what nvcc's code registers. Threads may share one.
class Module : public std::enable_shared_from_this<Module> {
public:
    /// Loads it now. One with no context is a library, which outlasts them all.
    Module(std::string_view image, const JitOptions& options, Context* context);

    /// Of the wrapper of a fatbin that stays in the program's memory. It is loaded on first use.
    explicit Module(const void* wrapper) : wrapper_(wrapper) {}

    [[nodiscard]] const Context* context() const { return context_; }

    std::shared_ptr<LoadedCode> loaded();

    /// The next use loads it afresh.
    void forget_variables();

    /// The same handle each time. Throws an Error if there is none of that name.
    std::shared_ptr<Function> function(const std::string& name);

    /// The handles of its functions go.
    void retire();

private:
    const void* wrapper_ = nullptr;
    Context* context_ = nullptr;
    std::recursive_mutex mutex_;
    std::optional<assay::Module> code_;
    std::shared_ptr<LoadedCode> loaded_;
    std::map<std::string, const Function*> functions_;
};

void release_modules_of(const Context& context);

}  // namespace assay::libcuda
