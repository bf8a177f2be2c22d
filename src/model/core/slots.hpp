#pragma once

#include <array>
#include <map>
#include <utility>
#include <vector>

#include <optional>
#include "model/core/program.hpp"

namespace assay::model {

/// Gives out a program's slots, as its instructions ask for them.
class Slots {
public:
    explicit Slots(Program& program) : program_(program) {}

    /// It holds anything at first.
    Slot add(bool is_wide) { return {std::exchange(program_.slots, program_.slots + (is_wide ? 2 : 1)), is_wide}; }

    /// It starts at zero.
    Slot add_register(bool is_wide) { return program_.registers.emplace_back(add(is_wide)); }

    Slot constant(uint64_t bits, bool is_wide);
    const Mailboxes& mailboxes();

    struct ClusterCounts {
        Word arrivals;
        Word awaited;  ///< Of those.
    };

    const ClusterCounts& cluster_counts();

    /// Temporaries last until `release_temporaries`. Reusing them keeps them in the processor's cache.
    Slot temporary(bool is_wide);
    [[nodiscard]] bool is_temporary(Slot slot) const;
    void release_temporaries() { temporaries_in_use_ = {}; }

private:
    Program& program_;
    std::map<std::pair<uint64_t, bool>, Slot> constants_;
    std::optional<ClusterCounts> cluster_counts_;
    std::array<std::vector<Slot>, 2> temporaries_;
    std::array<size_t, 2> temporaries_in_use_{};
};

}  // namespace assay::model
