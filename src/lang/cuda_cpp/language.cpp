#include "lang/cuda_cpp/language.hpp"

#include "lang/cuda_cpp/snippet.hpp"
#include "lang/cuda_cpp/text.hpp"
#include "lang/ptx/language.hpp"
#include "support/text.hpp"

namespace assay::cuda_cpp {
namespace {

class CudaCpp final : public Language {
public:
    explicit CudaCpp(const Platform& own)
        : Language(own, {.id = Isa::cuda, .title = "CUDA C++", .is_compiled = true, .has_compiler_flags = true}),
          ptx_(ptx::make_language(own)) {}

    [[nodiscard]] bool recognises(std::string_view text) const override {
        return text.find("#pragma assay ") != std::string_view::npos || (may_be(text) && has_marks_of_c(text));
    }

    /// GLSL declares its operands in the same way.
    [[nodiscard]] bool may_be(std::string_view text) const override {
        return text.find("#version") == std::string_view::npos && declares_operands(text);
    }

    [[nodiscard]] std::string read_binary(const std::string& path, const std::string& name) const override {
        return ptx_->read_binary(path, name);
    }

    [[nodiscard]] bool is_directive(std::string_view line) const override {
        return line.starts_with("#include") || line.starts_with("#pragma");
    }

    [[nodiscard]] std::shared_ptr<const SnippetCode> parse(Source source,
                                                           const SnippetOptions& options) const override {
        return std::make_shared<const ptx::ParsedSnippet>(parse_snippet(std::move(source), options));
    }

    [[nodiscard]] bool reads_group_number(const Snippet& snippet) const override {
        return !snippet.code().is_per_thread;
    }

    [[nodiscard]] WrappedModule wrap_for_rows(const Snippet& snippet, Device& device,
                                              const ProbeOptions& options) const override {
        return ptx_->wrap_for_rows(snippet, device, options);
    }

    void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs,
                  Scratch* scratch) const override {
        ptx_->run_rows(probe, kernel, inputs, outputs, scratch);
    }

    [[nodiscard]] const SweepKernels* sweep_kernels() const override { return ptx_->sweep_kernels(); }

    [[nodiscard]] std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                                    const TimingOptions& options) const override {
        return ptx_->make_chain(device, snippet, options);
    }

    [[nodiscard]] std::string wrapper_text(const Snippet& snippet, const DeviceInfo& device,
                                           const ProbeOptions& options) const override {
        return ptx_->wrapper_text(snippet, device, options);
    }

    [[nodiscard]] CodeListing list(const Module& module, const std::string& machine_code, const DeviceInfo& device,
                                   const ProbeOptions& options) const override {
        return ptx_->list(module, machine_code, device, options);
    }

private:
    std::unique_ptr<Language> ptx_;
};

}  // namespace

std::unique_ptr<Language> make_language(const Platform& platform) {
    return std::make_unique<CudaCpp>(platform);
}

}  // namespace assay::cuda_cpp
