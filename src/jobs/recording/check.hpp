#pragma once

#include <optional>

#include "jobs/recording/many_probes.hpp"
#include "jobs/recording/recording.hpp"

namespace assay {

struct CheckOptions {
    /// How many of each probe's ranges to run besides its sample; all if it is not given.
    std::optional<uint64_t> ranges;
    uint64_t seed = 0;  ///< Chooses among them.

    /// Where this device gives a differing range's recorded digest, its answers stand in for the recording's, and
    /// so the very rows that differ can be named.
    std::shared_ptr<Device> reference;
};

struct ProbeCheck {
    enum class Verdict { same, different, faulted, unsupported, not_recorded };

    /// Rows `first` to `last` of the sweep, and their inputs.
    struct Span {
        uint64_t first = 0;
        uint64_t last = 0;
        std::vector<uint64_t> first_inputs;
        std::vector<uint64_t> last_inputs;
    };

    struct Example {
        std::vector<uint64_t> inputs;
        std::vector<uint64_t> recorded;
        std::vector<uint64_t> found;
    };

    std::string name;
    Verdict verdict = Verdict::same;
    std::string message;
    uint64_t rows = 0;           ///< Those that this check ran.
    bool was_skipped = false;    ///< It agreed in an earlier check.
    bool is_complete = false;    ///< Everything that was recorded was run.
    bool is_exhaustive = false;  ///< And that was every input of the snippet.

    std::vector<Column> input_columns;
    std::vector<Column> output_columns;
    std::vector<Span> spans;  ///< Every difference outside the sample lies in one of these.
    std::vector<Example> examples;
};

ProbeCheck check_probe(const ProbeRecord& record, const std::shared_ptr<Device>& device, const CheckOptions& options,
                       Seconds timeout = default_timeout);

struct CheckReport {
    DeviceInfo recorded_on;
    DeviceInfo device;
    std::vector<ProbeCheck> probes;
    size_t resumed_probes = 0;
    std::vector<std::string> warnings;
    bool is_of_functions = false;  ///< They were held to the device that stands for a recording here.

    [[nodiscard]] size_t count(ProbeCheck::Verdict verdict) const;
};

/// With a `state_path`, the probes that agree are noted there, and a later call of the same check skips them.
CheckReport check(const Recording& recording, const CheckOptions& options, const JobOptions& job,
                  const std::string& state_path = {}, bool force = false);

}  // namespace assay
