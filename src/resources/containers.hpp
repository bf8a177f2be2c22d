#pragma once

// Finds the modules in fatbins, bundles, executables and libraries.

#include <functional>

#include "lang/cuda/fatbin.hpp"
#include "resources/kernel.hpp"

namespace assay::resources {

/// A module or bundle that is not yet read. It points into the file's bytes.
struct Piece {
    std::string_view stored;
    std::optional<cuda::FatbinEntry> entry;  ///< If it lies in a fatbin.

    [[nodiscard]] bool is_ptx() const { return entry && entry->kind == cuda::FatbinEntry::Kind::ptx; }
    [[nodiscard]] bool is_machine_code() const { return !entry || entry->kind == cuda::FatbinEntry::Kind::cubin; }

    /// Empty where it is not known without reading.
    [[nodiscard]] std::string target() const;

    /// Of machine code. It leaves `name` and `file` to the caller.
    [[nodiscard]] std::vector<Kernel> kernels() const;
};

/// Whether the file starts as one that `pieces_of` takes.
bool is_binary(std::string_view bytes);

/// `passed` is told of each stretch of the file that is done with for now.
std::vector<Piece> pieces_of(std::string_view bytes, const std::function<void(std::string_view)>& passed);

}  // namespace assay::resources
