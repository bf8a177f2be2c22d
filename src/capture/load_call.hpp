#pragma once

#include "capture/cupti.hpp"
#include "capture/module_store.hpp"

namespace assay::capture {

/// Tells the store what a call that has succeeded did to the program's code. `loaded` is the cubin that the driver
/// loaded meanwhile, if any.
void note_load_call(Call call, const void* arguments, std::optional<uint32_t> loaded, ModuleStore& modules);

}  // namespace assay::capture
