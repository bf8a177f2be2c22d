#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "model/core/address_space.hpp"
#include "runtime/backend.hpp"

namespace assay::model {

/// What a model is of.
struct Chip {
    using Loader = std::function<std::shared_ptr<LoadedModule>(const Module&, std::shared_ptr<AddressSpace>,
                                                               const VariablePlaces&)>;

    DeviceInfo info;
    int generation = 0;
    uint64_t most_shared_bytes = 0;
    Loader load;
};

/// No target means sm_90a. Throws an Error for one that has no model.
Chip chip_for(std::string_view target);

}  // namespace assay::model
