#pragma once

#include <span>

#include "assay/device.hpp"
#include "lang/sass/snippet.hpp"

namespace assay::sass {

inline constexpr std::string_view carrier_name = "assay_carrier";

/// PTX for a kernel with the carrier's parameters, and room for that many words. The device's own compiler makes a
/// cubin of it, so that the file around the words is one that its driver takes.
std::string shell_source(size_t words);

/// The shell's cubin with other code, and another number of registers.
std::string splice(const std::string& shell, std::span<const Word> words, unsigned registers);

/// The snippet in its carrier. The first call for a kind of device, and a size of code, compiles the shell.
WrappedModule wrap_for_rows(const Snippet& snippet, Device& device, uint32_t group_size);

}  // namespace assay::sass
