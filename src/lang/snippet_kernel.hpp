#pragma once

#include <atomic>
#include "assay/probe.hpp"
#include "lang/snippet_code.hpp"

namespace assay {

/// A wrapped module on a device. What the device says about the module's lines comes out in the snippets' terms.
class SnippetKernel {
public:
    SnippetKernel(std::shared_ptr<Device> device, WrappedModule wrapped, const ProbeOptions& options);

    /// Compiles now, and keeps the machine code and the notes.
    void compile();

    /// A launch with no buffers yet.
    [[nodiscard]] Launch launch(uint32_t groups, uint32_t group_size) const;
    void run(const Launch& launch) const;

    /// Runs padded rows, a thread each. The kernel takes any `first_buffers`, then the inputs, then the outputs.
    void run_rows(uint32_t group_size, const Rows& inputs, Rows& outputs,
                  std::span<const Buffer> first_buffers = {}) const;

    [[nodiscard]] const Module& module() const { return module_; }
    [[nodiscard]] const std::string& machine_code() const { return compilation_.machine_code; }

    /// Sets the receipt's instructions, verification and warnings.
    void add_notes(Receipt& receipt) const;

private:
    [[nodiscard]] Error translated(const Error& error) const;

    std::shared_ptr<Device> device_;
    Module module_;
    std::string kernel_;
    std::map<int, WrappedModule::Origin> origins_;
    std::vector<std::string> warnings_;
    std::set<std::string> own_instructions_;
    uint32_t shared_bytes_;
    Seconds timeout_;
    Grouping grouping_;  // Only for rows: a fused sweep's threads have nothing to do with each other.
    WrappedModule::Doubt doubt_;
    std::shared_ptr<std::atomic<bool>> has_passed_ = std::make_shared<std::atomic<bool>>();
    Compilation compilation_;
};

}  // namespace assay
