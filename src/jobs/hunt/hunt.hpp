#pragma once

#include "assay/diff.hpp"
#include "jobs/hunt/program.hpp"

namespace assay::hunt {

struct Request {
    uint64_t programs = 4000;
    uint64_t seed = 0;
    Shard shard;
    ProbeOptions options{.timeout = Seconds(3)};  ///< The compiler never ends on some programs.
};

/// Programs that seem to have one cause.
struct Finding {
    Case example;  ///< The shortest.
    uint64_t compiled_result = 0;
    std::string machine_code;
    uint64_t programs = 0;
    std::vector<Case> variants;  ///< One for each other sequence of instructions.
};

struct Report {
    Request request;
    DeviceInfo device;
    uint64_t programs = 0;  ///< That ran.
    uint64_t different = 0;
    std::vector<Finding> findings;  ///< The most frequent first.
    std::vector<std::string> warnings;

    /// Programs that differ only in a kernel with others, and so are not counted.
    std::vector<std::string> only_in_company;

    bool was_interrupted = false;  ///< All else is then of the programs so far.
};

/// The device must compile. The same request gives the same report on any number of cores.
Report hunt(const std::shared_ptr<Device>& device, const std::shared_ptr<Device>& as_written, const Request& request,
            const Progress& progress = {});

}  // namespace assay::hunt
