#pragma once

#include <functional>
#include <optional>

#include "model/rdna/batch.hpp"

namespace assay::model::rdna {

/// An instruction where it stands.
struct Site {
    const Instruction& instruction;
    unsigned generation = 0;
    unsigned wave_size = 0;
    uint32_t first_word = 0;
    uint64_t next_address = 0;
};

struct Step {
    /// Empty for one that has no effect here.
    std::function<void(Run&)> act;

    /// It may send waves apart, stop them or change their mode. They point at the next instruction when it starts.
    bool ends_run = false;

    bool is_approximate = false;
};

// Each gives nothing for an instruction that is not of its kind, and throws an Error for a form that it lacks.
std::optional<Step> lower_vector(const Site& site);
std::optional<Step> lower_cross_lane(const Site& site);
std::optional<Step> lower_relative(const Site& site);
std::optional<Step> lower_wmma(const Site& site);
std::optional<Step> lower_scalar(const Site& site);
std::optional<Step> lower_control(const Site& site);
std::optional<Step> lower_memory(const Site& site);

[[noreturn]] void lacks_form();

}  // namespace assay::model::rdna
