#pragma once

#include "isa/ptx/syntax.hpp"
#include "runtime/backend.hpp"

namespace assay {

/// The names and parameters of the kernels in a cubin, a code object or a PTX module.
std::vector<KernelSignature> read_signatures(const std::string& code);

KernelSignature signature_of(const ptx::Function& kernel);

}  // namespace assay
