#pragma once

#include "resources/baseline.hpp"

namespace assay::resources {

struct Change {
    std::string_view metric;
    double from = 0;
    double to = 0;
    bool is_worse = false;
    std::optional<std::string> excuse;  ///< The reason of an exception that allows it.
};

struct KernelChange {
    /// A kernel that is worse in one way and better in another is worse.
    enum class Kind : uint8_t { worse, excused, better, added, removed };

    Kind kind = Kind::worse;
    std::string name;
    std::string target;
    std::string file;
    std::vector<Change> changes;
};

std::string_view name(KernelChange::Kind kind);

struct GateResult {
    std::vector<KernelChange> kernels;  ///< In the order of their kinds.
    size_t compared = 0;
    size_t unchanged = 0;
    std::vector<std::string> warnings;

    [[nodiscard]] size_t count(KernelChange::Kind kind) const;
};

std::vector<std::string_view> metric_names();

/// Pairs kernels by target and name, even where the signature changed. `kernels` get what they lack of a launch from
/// their partners, and their files lose their folders.
GateResult compare_with(const Baseline& baseline, std::vector<Kernel>& kernels, const LaunchSize& asked);

}  // namespace assay::resources
