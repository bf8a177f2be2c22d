#include "lang/ptx/language.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/ptx/chain.hpp"
#include "lang/ptx/diff_kernel.hpp"
#include "lang/ptx/digest_kernel.hpp"
#include "lang/ptx/results_kernel.hpp"
#include "lang/ptx/writer.hpp"
#include "lang/sass/language.hpp"
#include "support/fail.hpp"

namespace assay::ptx {
namespace {

class PtxSweeps final : public SweepKernels {
public:
    [[nodiscard]] std::optional<unsigned> first_rows_log2(const Snippet& snippet) const override {
        constexpr size_t longest = 16;
        const auto is_narrow = [](const Register& reg) { return reg.bits <= 32; };  // Many cards are slow at f64.
        const Body& body = snippet.parsed().body;
        const bool is_cheap = !snippet.parsed().has_branches && body.operations.size() <= longest &&
                              std::ranges::all_of(body.registers, is_narrow);
        return is_cheap ? std::optional(32U) : std::nullopt;
    }

    [[nodiscard]] SweepModule for_diff(ProbedSide a, ProbedSide b, const std::vector<Column>& outputs,
                                       const Sweep& sweep, Tolerance tolerance) const override {
        return wrap_for_diff(a.columns, b.columns, outputs, sweep, tolerance, a.probe.device()->info());
    }

    [[nodiscard]] SweepModule for_digest(const Probe& probe, const Sweep& sweep) const override {
        return wrap_for_digest(probe.snippet(), sweep, probe.device()->info());
    }

    [[nodiscard]] ResultsKernel for_results() const override { return wrap_for_results; }
};

class Ptx final : public Language {
public:
    explicit Ptx(const Platform& own) : Language(own, {.id = Isa::ptx, .title = "PTX", .is_compiled = true}) {}

    [[nodiscard]] bool recognises(std::string_view /*text*/) const override { return true; }

    [[nodiscard]] std::string read_binary(const std::string& /*path*/, const std::string& /*name*/) const override {
        bad_input("-b reads machine code, which is not PTX; drop one of -b and --isa");
    }

    [[nodiscard]] std::shared_ptr<const SnippetCode> parse(Source source,
                                                           const SnippetOptions& options) const override {
        return std::make_shared<const ParsedSnippet>(parse_snippet(std::move(source), options));
    }

    [[nodiscard]] bool reads_group_number(const Snippet& snippet) const override {
        return snippet.text().find("ctaid") != std::string::npos;
    }

    [[nodiscard]] WrappedModule wrap_for_rows(const Snippet& snippet, Device& device,
                                              const ProbeOptions& /*options*/) const override {
        return ptx::wrap_for_rows(snippet, device.info());
    }

    void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs,
                  Scratch* /*scratch*/) const override {
        kernel.run_rows(probe.options().group_size, inputs, outputs);
    }

    [[nodiscard]] const SweepKernels* sweep_kernels() const override {
        static const PtxSweeps sweeps;
        return &sweeps;
    }

    [[nodiscard]] std::unique_ptr<Chain> make_chain(const std::shared_ptr<Device>& device, const Snippet& snippet,
                                                    const TimingOptions& options) const override {
        return ptx::make_chain(device, snippet, options);
    }

    [[nodiscard]] std::string wrapper_text(const Snippet& snippet, const DeviceInfo& device,
                                           const ProbeOptions& /*options*/) const override {
        return ptx::wrap_for_rows(snippet, device).code;
    }

    [[nodiscard]] CodeListing list(const Module& /*module*/, const std::string& machine_code,
                                   const DeviceInfo& /*device*/, const ProbeOptions& /*options*/) const override {
        return sass::list_cubin(machine_code);
    }
};

}  // namespace

std::unique_ptr<Language> make_language(const Platform& platform) {
    return std::make_unique<Ptx>(platform);
}

}  // namespace assay::ptx

const assay::ptx::ParsedSnippet& assay::Snippet::parsed() const {
    if (isa() != Isa::ptx && isa() != Isa::cuda) {
        unsupported("{} is not PTX, which this needs", code_->source.name);
    }
    return static_cast<const ptx::ParsedSnippet&>(*code_);
}
