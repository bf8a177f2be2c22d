#pragma once

#include <memory>
#include <string>

#include "model/core/address_space.hpp"
#include "model/sass/fault_place.hpp"
#include "runtime/backend.hpp"

namespace assay::model::sm90 {

/// Puts a cubin for sm_90 or sm_90a in the model's memory. Each kernel is a RunnableKernel, and is decoded when it is
/// first asked for. Threads may launch them at once.
std::shared_ptr<LoadedModule> load_cubin(std::string cubin, std::shared_ptr<AddressSpace> memory,
                                         const VariablePlaces& places, Recompile with_lines = {});

}  // namespace assay::model::sm90
