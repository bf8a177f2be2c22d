#pragma once

#include "lang/ptx/body.hpp"
#include "model/core/step_builder.hpp"

namespace assay::model {

/// What gives `lanes` the value of a special register at the start of a batch.
/// Throws an Error for one, such as %smid, whose value on a GPU cannot be known.
Action special_register_setter(const std::string& name, Word lanes);

/// Those have no setter, as each read gives another value.
bool is_clock(const ptx::Value& value);
WideTerm read_clock(StepBuilder& builder, const std::string& name);

/// A kernel that reads it uses the reserved shared memory.
inline constexpr std::string_view reserved_scratch_register = "%reserved_smem_offset_1";

}  // namespace assay::model
