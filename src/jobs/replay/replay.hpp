#pragma once

#include "fixtures/fixture.hpp"
#include "jobs/replay/conventions.hpp"

namespace assay::replay {

struct ReplayOptions {
    std::string module;  ///< Empty for the fixture's own.
    std::string kernel;
    std::string output_folder;

    /// Runs, or with a benchmark module pairs of samples. Left out it is 32, but 2 for a capture's verdict.
    std::optional<unsigned> iterations;
    Seconds timeout = default_timeout;
    const ModuleConventions* conventions = nullptr;

    std::string benchmark_module;
    unsigned benchmark_batch = 1;
    bool times_each_launch = false;  ///< Else one pair of events goes round a whole batch.
};

enum class Verdict {
    ran,  ///< A plain fixture has nothing to compare with.
    matches,
    differs,
    unstable,
    unsupported,
};

struct RegionDifference {
    size_t region = 0;
    uint64_t bytes = 0;
    uint64_t first_offset = 0;
};

struct Sample {
    unsigned pair = 0;
    unsigned side = 0;  ///< 0 for the module, and 1 for the benchmark module.
    Seconds device_time{0};
    Seconds host_time{0};  ///< Both are for one launch.

    [[nodiscard]] bool is_valid() const { return device_time.count() > 0 && device_time <= host_time; }
};

struct ReplayReport {
    DeviceInfo device;
    std::string module;
    std::string module_sha256;
    std::string kernel;
    LaunchShape shape;
    unsigned iterations = 0;
    size_t relocated = 0;
    std::optional<Verification> verification;

    Verdict verdict = Verdict::ran;
    std::string reason;
    std::vector<RegionDifference> differences;  ///< Of the first run, from the program's outputs.
    std::vector<size_t> unstable_regions;

    std::vector<Sample> samples;
    std::vector<std::string> warnings;
};

/// A fault or time-out of the kernel is an Error.
ReplayReport replay(const Fixture& fixture, Stage& stage, const ReplayOptions& options);

}  // namespace assay::replay
