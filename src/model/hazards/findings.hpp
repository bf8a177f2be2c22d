#pragma once

#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "model/hazards/records.hpp"
#include "runtime/timeline.hpp"

namespace assay::model::hazards {

enum class Problem : uint8_t {
    race,
    narrow_scope,
    unordered_commands,
    in_flight,
    no_proxy_fence,
    no_map_fence,
    register_in_flight,
    short_stall,
    split_barrier,
    early_departure,
    // What a value that was never written reaches:
    blank_address,
    blank_branch,
    blank_result,
    blank_update,
    blank_barrier,
};

/// What some threads did at one step, or a copy or fill.
struct Deed {
    enum class Verb : uint8_t { reads, writes, updates, starts, uses, takes_absent_lane, arrives, leaves };

    Verb verb = Verb::uses;
    uint32_t step = 0;
    Subject subject;
    uint32_t lanes = 0;  ///< It was one of these.
    std::optional<Space> space;
    uint64_t address = 0;
    uint32_t other_command = 0;  ///< If it is not of the command that is checked.
};

/// The hazards of one command. Threads may share one.
class Findings {
public:
    Findings(const Command& command, const Timeline::Moment& moment) : command_(command), moment_(moment) {}

    /// Each pair of steps counts once for a problem.
    void add(Problem problem, const std::optional<Deed>& earlier, const Deed& later);

    [[nodiscard]] std::vector<Hazard> worded(bool with_other_commands) const;

private:
    struct Finding {
        Problem problem;
        std::optional<Deed> earlier;
        Deed later;
        uint64_t count = 0;
    };

    [[nodiscard]] Hazard::Party party_of(const Deed& deed) const;
    [[nodiscard]] std::string location_of(const Deed& deed, const LoadedKernel* kernel) const;
    [[nodiscard]] std::string remedy_for(const Finding& finding) const;

    const Command& command_;
    const Timeline::Moment& moment_;
    std::mutex mutex_;
    std::vector<Finding> findings_;
    std::map<std::tuple<Problem, uint32_t, uint32_t, uint32_t>, size_t> by_steps_;
};

}  // namespace assay::model::hazards
