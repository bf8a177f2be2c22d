#pragma once

#include <optional>

#include "assay/probe.hpp"
#include "cli/command.hpp"

namespace assay::cli {

/// The options that say how a snippet is read, and where and how it runs.
struct ProbeArguments {
    std::string snippet;
    std::string device;
    std::string isa;
    std::optional<std::string> inputs;
    std::optional<std::string> outputs;
    std::string opt_level = "3";
    std::string group_size = "128";
    std::string timeout = "10";
    bool show_code = false;
    bool quiet = false;

    /// All but the snippet itself.
    std::vector<Option> options();

    /// `name` is how messages call a snippet that is not in a file.
    [[nodiscard]] Snippet read_snippet(const std::string& name) const;
    [[nodiscard]] ProbeOptions probe_options() const;

    /// With --show-code, prints the code to standard error: the wrapper even if it does not compile.
    [[nodiscard]] Probe make_probe(const std::shared_ptr<Device>& opened, const Snippet& parsed) const;

    [[nodiscard]] bool reads_standard_input() const { return snippet == "-" || snippet == "@-"; }

    /// The start of an `assay run` command that runs `probe` again.
    [[nodiscard]] std::string run_command_line(const Probe& probe) const;
};

Option device_option(std::string& device);
Option timeout_option(std::string& timeout);
Seconds parse_timeout(const std::string& text);

}  // namespace assay::cli
