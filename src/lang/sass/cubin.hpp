#pragma once

#include "lang/elf_file.hpp"
#include "runtime/backend.hpp"

namespace assay::sass {

/// NVIDIA's ELF file of machine code. It points into the caller's bytes.
class Cubin {
public:
    /// CUDA 12.8 moved the fields of the header's flags for Blackwell, and CUDA 13 for all.
    static constexpr unsigned newer_abi = 8;

    static constexpr uint8_t entry_flag = 0x10;  ///< In the st_other of a kernel's symbol.

    static constexpr std::string_view code_prefix = ".text.";  ///< Of the names of sections.

    struct Kernel {
        KernelSignature signature;
        const ElfFile::Section* code = nullptr;

        /// The four bytes of .nv.info that give its number of registers; empty if there are none.
        std::string_view register_count;

        size_t symbol = 0;
        const ElfFile::Section* info = nullptr;    ///< Its own records, if it has any.
        const ElfFile::Section* shared = nullptr;  ///< Its shared memory, if it has any.

        [[nodiscard]] bool uses_textures() const;
    };

    /// Throws an Error for anything else.
    explicit Cubin(std::string_view bytes);
    Cubin(const Cubin&) = delete;
    Cubin& operator=(const Cubin&) = delete;

    [[nodiscard]] const ElfFile& elf() const { return elf_; }

    /// 90 for sm_90 and sm_90a.
    [[nodiscard]] unsigned architecture() const;

    static bool is_code(const ElfFile::Section& section) { return section.name.starts_with(code_prefix); }

    [[nodiscard]] const std::vector<Kernel>& kernels() const { return kernels_; }

    /// The names of its .global and .const variables, but for those in which the loader puts a function's address.
    [[nodiscard]] std::vector<std::string> variables() const;

    /// A cubin that was built with line information has the text of its PTX.
    [[nodiscard]] std::optional<std::string> ptx() const;

private:
    ElfFile elf_;
    std::vector<Kernel> kernels_;
};

}  // namespace assay::sass
