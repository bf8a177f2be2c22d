#pragma once

// Runs the batches of a launch on the host's threads. Mostly each runs to its end. But a GPU holds many groups at once,
// and kernels wait for each other's, so a batch that seems to wait is set aside, and others start or go on.

#include "model/core/machine.hpp"

namespace assay::model {

/// A program, ready for launches. Threads may launch it at once.
class Executable {
public:
    explicit Executable(Program program) : program_(std::move(program)) {}

    [[nodiscard]] const Program& program() const { return program_; }

    /// Runs the launch to its end, on as many cores as it can use. Batches start in rising order, and if some fault,
    /// the lowest's fault is thrown.
    void run(const LaunchState& launch) const;

private:
    Program program_;
    mutable MachinePool machines_{program_};
};

}  // namespace assay::model
