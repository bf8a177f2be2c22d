#pragma once

// Says where a fault is, in the terms of the kernel's author.

#include <functional>
#include <span>
#include <string>

#include "lang/sass/cubin.hpp"
#include "model/sass/kernel_code.hpp"

namespace assay::model::sm90 {

/// Compiles a module's PTX once more, now with line information. Empty for a module that came as machine code.
using Recompile = std::function<std::string()>;

/// An Error whose line is that of a step, with the kernel and the instruction in its message. Its line is then the
/// PTX's, or 0.
Error placed(const Error& error, const sass::Cubin& cubin, const KernelCode& code, const Recompile& with_lines);

/// Names the pointer among the arguments that is nearest to the address; no text if none is near.
std::string origin_of(uint64_t address, const KernelSignature& signature, std::span<const std::byte> arguments);

}  // namespace assay::model::sm90
