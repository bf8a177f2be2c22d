#pragma once

#include "jobs/replay/replay.hpp"
#include "jobs/replay/staged_memory.hpp"

namespace assay::replay {

/// A module on a stage, and the launch that it makes of a fixture.
class Program {
public:
    /// `index` counts the stage's modules.
    Program(const Fixture& fixture, Stage& stage, size_t index, const std::string& path, const ReplayOptions& options);

    /// Call it once the memory is there.
    void point_at(const StagedMemory& memory);

    /// Runs the module's preparing kernel, if it has one.
    void prepare() const;

    Seconds run(unsigned count = 1) const { return run(launch_, count); }

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const std::string& sha256() const { return sha256_; }
    [[nodiscard]] const StagedLaunch& launch() const { return launch_; }

    [[nodiscard]] const VariableNames& own_variables() const { return own_variables_; }

    /// From a model: the weakest label of the module's arithmetic, and what it warns of.
    [[nodiscard]] std::optional<Verification> verification() const { return verification_; }
    [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

private:
    void take_notes(const Compilation& compilation);
    void choose_kernel(const std::vector<KernelSignature>& kernels, const std::string& wanted);
    void require_arguments(const KernelSignature& kernel) const;
    uint32_t setting(const std::string& name) const;
    Seconds run(const StagedLaunch& launch, unsigned count) const;

    template <typename Body>
    auto blaming_the_module(const Body& body) const;

    const Fixture& fixture_;
    Stage& stage_;
    std::string path_;
    Seconds timeout_;
    const ModuleConventions* conventions_;  // Null for a capture: its launch is the program's.
    std::string sha256_;
    bool has_lines_ = true;
    VariableNames own_variables_;
    StagedLaunch launch_;
    size_t argument_bytes_ = 0;
    std::optional<KernelSignature> preparation_;
    std::optional<StagedLaunch> preparing_launch_;
    std::optional<Verification> verification_;
    std::vector<std::string> warnings_;
};

}  // namespace assay::replay
