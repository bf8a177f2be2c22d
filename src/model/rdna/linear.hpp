#pragma once

// Thread numbers, and addresses made of them, stay Linear values for as long as they can.

#include "model/rdna/vector_plan.hpp"

namespace assay::model::rdna {

/// For an instruction of one plan that may write in place. `name` is its mnemonic without "v_".
Effect::Shortcut shortcut_for(std::string_view name, const VectorPlan& plan);

}  // namespace assay::model::rdna
