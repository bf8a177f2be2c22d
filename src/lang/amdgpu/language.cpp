#include "lang/amdgpu/language.hpp"

#include <string>
#include <string_view>
#include <vector>

#include "lang/amdgpu/rows_kernel.hpp"
#include "lang/amdgpu/run_rows.hpp"
#include "lang/amdgpu/sweep_kernels.hpp"
#include "lang/snippet_text.hpp"

namespace assay::amdgpu {
namespace {

class AssemblySweeps final : public SweepKernels {
public:
    [[nodiscard]] SweepModule for_diff(ProbedSide a, ProbedSide b, const std::vector<Column>& outputs,
                                       const Sweep& sweep, Tolerance tolerance) const override {
        return wrap_for_diff(a, b, outputs, sweep, tolerance);
    }

    [[nodiscard]] SweepModule for_digest(const Probe& probe, const Sweep& sweep) const override {
        return wrap_for_digest(probe, sweep);
    }
};

class Assembly final : public Language {
public:
    explicit Assembly(const Platform& own)
        : Language(own, {.id = Isa::amdgpu, .title = "AMD's assembly", .has_unmarked_words = true}) {}

    [[nodiscard]] bool recognises(std::string_view text) const override { return has_mnemonics(text); }

    [[nodiscard]] std::string read_binary(const std::string& path, const std::string& name) const override {
        return format_words(read_bare_instructions(path, name), name);
    }

    [[nodiscard]] std::shared_ptr<const SnippetCode> parse(Source source,
                                                           const SnippetOptions& options) const override {
        return std::make_shared<const ParsedSnippet>(parse_snippet(std::move(source), options));
    }

    [[nodiscard]] WrappedModule wrap_for_rows(const Snippet& snippet, Device& device,
                                              const ProbeOptions& options) const override {
        return amdgpu::wrap_for_rows(snippet, device.info(), options.amd);
    }

    void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs,
                  Scratch* /*scratch*/) const override {
        amdgpu::run_rows(probe, kernel, inputs, outputs);
    }

    [[nodiscard]] const SweepKernels* sweep_kernels() const override { return &sweeps_; }

    [[nodiscard]] std::string wrapper_text(const Snippet& snippet, const DeviceInfo& device,
                                           const ProbeOptions& options) const override {
        return rows_kernel_text(snippet, device, options.amd);
    }

    [[nodiscard]] CodeListing list(const Module& module, const std::string& /*machine_code*/, const DeviceInfo& device,
                                   const ProbeOptions& options) const override {
        return {list_body(module, device, options.amd)};
    }

private:
    AssemblySweeps sweeps_;
};

}  // namespace

std::unique_ptr<Language> make_language(const Platform& platform) {
    return std::make_unique<Assembly>(platform);
}

}  // namespace assay::amdgpu
