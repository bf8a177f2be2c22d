#include "lang/spirv/language.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lang/spirv/run_rows.hpp"
#include "lang/spirv/sweep_kernels.hpp"
#include "lang/spirv/tools.hpp"
#include "support/fail.hpp"

namespace assay::spirv {
namespace {

class GlslSweeps final : public SweepKernels {
public:
    [[nodiscard]] bool can_hold(const Snippet& snippet) const override { return may_fuse(snippet); }

    /// They need 64-bit integers, and atomics on those.
    [[nodiscard]] bool can_run_on(Device& device) const override {
        constexpr const char* trial = R"(#version 460
        #extension GL_EXT_shader_explicit_arithmetic_types : enable
        #extension GL_EXT_shader_atomic_int64 : enable
        layout(binding = 0) buffer counts { uint64_t count; };
        void main() { atomicAdd(count, 1ul); })";
        try {
            device.compile(Module(trial));
            return true;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported) {
                throw;
            }
            return false;
        }
    }

    /// Vulkan reaches small GPUs too, and desktops with a watchdog.
    [[nodiscard]] std::optional<unsigned> first_rows_log2(const Snippet& snippet) const override {
        return is_short_and_straight(snippet) ? std::optional(24U) : std::nullopt;
    }

    [[nodiscard]] SweepModule for_diff(ProbedSide a, ProbedSide b, const std::vector<Column>& outputs,
                                       const Sweep& sweep, Tolerance tolerance) const override {
        return wrap_for_diff(a.columns, b.columns, outputs, sweep, tolerance, a.probe.options().shader);
    }

    [[nodiscard]] SweepModule for_digest(const Probe& probe, const Sweep& sweep) const override {
        return wrap_for_digest(probe.snippet(), sweep, probe.options().shader);
    }
};

/// What GLSL and SPIR-V share.
class ShaderLanguage : public Language {
public:
    using Language::Language;

    [[nodiscard]] bool recognises(std::string_view text) const override {
        return (is_spirv(text) ? Isa::spirv : spirv::language_of(text)) == traits.id;
    }

    [[nodiscard]] std::optional<std::string> text_of_module(std::string_view bytes) const override {
        return is_spirv(bytes) ? std::optional(disassemble(module_of(std::string(bytes)))) : std::nullopt;
    }

    [[nodiscard]] std::string read_binary(const std::string& path, const std::string& /*name*/) const override {
        bad_input("{} is not SPIR-V: it does not start with the magic number", path);
    }

    [[nodiscard]] std::shared_ptr<const SnippetCode> parse(Source source,
                                                           const SnippetOptions& options) const override {
        return std::make_shared<const ParsedSnippet>(parse_snippet(traits.id, std::move(source), options));
    }

    [[nodiscard]] WrappedModule wrap_for_rows(const Snippet& snippet, Device& /*device*/,
                                              const ProbeOptions& options) const override {
        return spirv::wrap_for_rows(snippet, options.group_size, options.shader);
    }

    void run_rows(const Probe& probe, const SnippetKernel& kernel, const Rows& inputs, Rows& outputs,
                  Scratch* /*scratch*/) const override {
        spirv::run_rows(probe, kernel, inputs, outputs);
    }

    [[nodiscard]] CodeListing list(const Module& module, const std::string& /*machine_code*/,
                                   const DeviceInfo& /*device*/, const ProbeOptions& /*options*/) const override {
        return {disassemble(words_of(module.code()))};
    }
};

class Glsl final : public ShaderLanguage {
public:
    explicit Glsl(const Platform& own) : ShaderLanguage(own, {.id = Isa::glsl, .title = "GLSL", .is_compiled = true}) {}

    [[nodiscard]] bool is_directive(std::string_view line) const override {
        constexpr std::string_view directives[] = {"#version", "#extension", "#define", "#undef", "#pragma", "#if",
                                                   "#ifdef",   "#ifndef",    "#elif",   "#else",  "#endif"};
        return std::ranges::count(directives, line.substr(0, line.find_first_of(" \t"))) != 0;
    }

    [[nodiscard]] const SweepKernels* sweep_kernels() const override { return &sweeps_; }

    [[nodiscard]] std::string wrapper_text(const Snippet& snippet, const DeviceInfo& /*device*/,
                                           const ProbeOptions& options) const override {
        return parsed(snippet).form == ParsedSnippet::Form::statements ? glsl_for_rows(snippet, options.group_size)
                                                                       : "";
    }

private:
    GlslSweeps sweeps_;
};

}  // namespace

std::unique_ptr<Language> make_glsl(const Platform& platform) {
    return std::make_unique<Glsl>(platform);
}

std::unique_ptr<Language> make_language(const Platform& platform) {
    return std::make_unique<ShaderLanguage>(platform,
                                            Language::Traits{.id = Isa::spirv, .title = "SPIR-V", .is_compiled = true});
}

}  // namespace assay::spirv
