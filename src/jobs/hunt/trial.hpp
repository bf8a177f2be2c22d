#pragma once

#include "assay/probe.hpp"
#include "jobs/hunt/draw.hpp"

namespace assay::hunt {

/// Holds what a device's compiler makes of programs to a device that runs them as written. Threads may share one.
class Trial {
public:
    Trial(std::shared_ptr<Device> compiled, std::shared_ptr<Device> as_written, ProbeOptions options);

    /// Compiles them as one kernel. For each, gives the first row whose result is fixed and differs.
    [[nodiscard]] std::vector<std::optional<Case>> run(std::span<const DrawnProgram> programs) const;

    [[nodiscard]] Probe compile(const Program& program) const;

    /// The smallest part of the program that still differs. Nothing if it does not differ by itself.
    [[nodiscard]] std::optional<Case> shrunk(Case found) const;

private:
    [[nodiscard]] std::optional<Case> one_step_smaller(const Case& found) const;

    /// The case with its bits worked out afresh from its inputs, if it differs.
    [[nodiscard]] std::optional<Case> retried(const Case& changed) const;

    std::shared_ptr<Device> compiled_;
    std::shared_ptr<Device> as_written_;
    ProbeOptions options_;
};

}  // namespace assay::hunt
