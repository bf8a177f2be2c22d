#pragma once

#include "lang/sass/cubin.hpp"
#include "model/sass/kernel_code.hpp"
#include "model/sass/variables.hpp"

namespace assay::model::sm90 {

/// The kernel's code and that of every function which it may call, with their relocations applied.
KernelCode link(const sass::Cubin& cubin, const sass::Cubin::Kernel& kernel, const CubinData& data);

}  // namespace assay::model::sm90
