#pragma once

// Says where a fault is, in the terms of the kernel's author.

#include <functional>
#include <span>
#include <string>

#include "lang/sass/cubin.hpp"
#include "model/sass/kernel_code.hpp"
#include "runtime/hazard.hpp"

namespace assay::model::sm90 {

/// Compiles a module's PTX once more, now with line information. Empty for a module that came as machine code.
using Recompile = std::function<std::string()>;

/// An Error whose line is that of a step, with the kernel and the instruction in its message. Its line is then the
/// PTX's, or 0.
Error placed(const Error& error, const sass::Cubin& cubin, const KernelCode& code, const Recompile& with_lines);

CodePlace place_of_word(size_t index, const sass::Cubin& cubin, const KernelCode& code, const Recompile& with_lines);

}  // namespace assay::model::sm90
