#pragma once

#include "lang/ptx/syntax.hpp"
#include "runtime/backend.hpp"

namespace assay::ptx {

KernelSignature signature_of(const Function& kernel);

}  // namespace assay::ptx
