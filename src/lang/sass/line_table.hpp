#pragma once

#include <optional>
#include <string>

#include "lang/elf_file.hpp"

namespace assay::sass {

struct SourceLine {
    std::string file;
    uint64_t line = 0;
};

/// Of the instruction at that offset in a function. Nothing if the cubin was built without -lineinfo, or its table is
/// damaged.
std::optional<SourceLine> find_source_line(const ElfFile& cubin, size_t symbol, uint64_t offset);

/// The same for the PTX that it was compiled from.
std::optional<SourceLine> find_ptx_line(const ElfFile& cubin, size_t symbol, uint64_t offset);

}  // namespace assay::sass
