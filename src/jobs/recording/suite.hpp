#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/language.hpp"
#include "lang/snippet_text.hpp"
#include "number/sweep.hpp"

namespace assay {

/// One probe of a suite, as its file gives it. docs/recordings.md describes the settings.
struct ProbeSpec {
    std::string name;
    std::string code;
    std::optional<std::vector<std::string>> inputs;
    std::optional<std::vector<std::string>> outputs;
    std::optional<Isa> isa;
    ProbeOptions options;  ///< But for the time-out.

    SweepOptions::Mode mode = SweepOptions::Mode::edges;
    uint64_t count = 0;
    uint64_t seed = 0;
    std::vector<std::string> ranges;
    std::vector<std::string> values;

    /// For a check of its function, as options of `diff`: the function, its tolerances, and the platform's settings.
    std::map<std::string, std::string> settings_of_diff;

    SnippetSource source;  ///< From which the code comes. No recording has these two.

    static constexpr uint64_t most_sample_rows = uint64_t{1} << 20;
    uint64_t sample_rows = 4096;
    uint64_t kept_rows = 256;

    [[nodiscard]] const Language& language() const { return language_of(isa ? *isa : infer_isa(code)); }
    [[nodiscard]] Snippet snippet() const;
    [[nodiscard]] Probe probe(std::shared_ptr<Device> device, Seconds timeout) const;
    [[nodiscard]] Sweep sweep(const Snippet& parsed) const;

    /// The whole sweep if it is no longer than `sample_rows`, else that many random rows of it.
    [[nodiscard]] Sweep sample(const Snippet& parsed) const;

private:
    [[nodiscard]] SweepOptions sweep_options(const Snippet& parsed) const;
};

struct Suite {
    static constexpr size_t largest_bytes = size_t{64} << 20;

    std::vector<ProbeSpec> probes;
    std::string sha256;
};

/// Refuses a suite with a mistake in any probe, so that none shows only after hours on a device.
Suite read_suite(const std::string& path);

}  // namespace assay
