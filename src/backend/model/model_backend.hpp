#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "runtime/backend.hpp"
#include "runtime/hazard.hpp"

namespace assay::model {

/// No target means sm_90a.
std::unique_ptr<Backend> open_backend(std::string_view target);

class AddressSpace;

namespace hazards {
class Shadow;
}

/// What the caller has a hand in too.
struct Surroundings {
    std::shared_ptr<AddressSpace> memory;
    std::shared_ptr<hazards::Shadow> shadow;

    /// If it is set, it gets each hazard, and the work goes on. Otherwise a hazard is a fault.
    std::function<void(const Hazard& hazard, bool is_ignored)> take_hazard;
};

/// An allocation may have up to `total_bytes`, whatever this machine has.
std::unique_ptr<Backend> open_hopper_over(Surroundings surroundings, size_t total_bytes);

}  // namespace assay::model
