#pragma once

#include <optional>

#include "assay/probe.hpp"
#include "cli/amd_arguments.hpp"
#include "cli/device_arguments.hpp"
#include "cli/shader_arguments.hpp"

namespace assay::cli {

/// A snippet before it is parsed.
struct SnippetText {
    std::string text;
    std::string name;
    Isa isa = Isa::ptx;
};

/// The options that say how a snippet is read, and where and how it runs.
struct ProbeArguments {
    std::string snippet;
    std::string device;
    std::string isa;
    std::optional<std::string> inputs;
    std::optional<std::string> outputs;
    std::string opt_level = "3";
    std::optional<std::string> group_size;
    std::optional<std::string> shared_bytes;
    std::string timeout = "10";
    std::optional<std::string> vary;
    bool is_binary = false;
    bool show_code = false;
    bool quiet = false;
    AmdArguments amd;
    ShaderArguments shader;

    /// All but the snippet itself.
    std::vector<Option> options();

    /// `name` is how messages call a snippet that is not in a file.
    [[nodiscard]] SnippetText read_text(const std::string& name) const;
    [[nodiscard]] SnippetOptions snippet_options(const SnippetText& text) const;
    [[nodiscard]] ProbeOptions probe_options(Isa language) const;

    /// With --show-code, prints the code to standard error: the wrapper even if it does not compile.
    [[nodiscard]] Probe make_probe(const std::shared_ptr<Device>& opened, const Snippet& parsed) const;

    [[nodiscard]] bool reads_standard_input() const { return snippet == "-" || snippet == "@-"; }

    /// Whether it names no file and shows nothing, so that its probe may be kept for the next time.
    [[nodiscard]] bool is_self_contained() const;

    /// For callers that give one result.
    void refuse_variants() const;

    /// The start of an `assay run` command that runs `probe` again.
    [[nodiscard]] std::string run_command_line(const Probe& probe) const;
};

/// Prints a cubin to standard error.
void show_machine_code(const std::string& cubin);

}  // namespace assay::cli
