#pragma once

#include "model/core/runnable_kernel.hpp"

namespace assay::model {

/// Does a command's work on the calling thread.
void execute(const Command& command, const AddressSpace& memory, VariableUse use);

}  // namespace assay::model
