#pragma once

// Everything that goes to standard error: origin, warnings and progress.

#include <chrono>
#include <string>

#include <optional>
#include "assay/diff.hpp"
#include "support/descriptor.hpp"

namespace assay::frontend {

/// Prints "label: text".
void tell(std::string_view label, std::string_view text) noexcept;

void warn(const std::vector<std::string>& warnings);

/// Shows the progress of long work on a terminal, and clears the line when it goes.
class ProgressLine {
public:
    /// `unit` is a singular noun. `advice` ends the message of an interruption.
    explicit ProgressLine(std::string unit, bool enabled, std::string advice = {});
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { clear(); }

    Progress callback();
    void clear() noexcept;

    /// Calls `work`. If that is interrupted, the Error says how far it got.
    template <typename Work>
    auto during(const Work& work) {
        try {
            auto result = work();
            clear();
            return result;
        } catch (const Error& error) {
            throw error.kind() == ErrorKind::interrupted ? interruption() : error;
        }
    }

private:
    using Clock = std::chrono::steady_clock;

    void update(uint64_t done, uint64_t total);
    [[nodiscard]] std::string so_far() const;
    [[nodiscard]] Error interruption() const;

    std::string unit_;
    std::string advice_;
    bool enabled_;
    bool is_shown_ = false;
    uint64_t done_ = 0;
    uint64_t total_ = 0;
    Clock::time_point start_ = Clock::now();
    Clock::time_point last_shown_ = start_;
};

/// While one lives, a launch that takes long on a model shows its progress on a terminal.
class LaunchProgress {
public:
    explicit LaunchProgress(bool enabled);
    LaunchProgress(const LaunchProgress&) = delete;
    LaunchProgress& operator=(const LaunchProgress&) = delete;
    ~LaunchProgress();

private:
    std::optional<ProgressLine> line_;
};

/// While one lives, what kernels print in this process goes to standard error.
class DivertedOutput {
public:
    DivertedOutput();
    DivertedOutput(const DivertedOutput&) = delete;
    DivertedOutput& operator=(const DivertedOutput&) = delete;
    ~DivertedOutput();

private:
    Descriptor usual_;
};

}  // namespace assay::frontend
