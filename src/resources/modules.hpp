#pragma once

// Each reads the kernels of one module, and leaves `name` and `file` to the caller.

#include "isa/elf_file.hpp"
#include "resources/kernel.hpp"

namespace assay::resources {

std::vector<Kernel> cubin_kernels(std::string_view bytes);

std::vector<Kernel> code_object_kernels(const ElfFile& elf);

}  // namespace assay::resources
