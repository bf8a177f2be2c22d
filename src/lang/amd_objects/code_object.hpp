#pragma once

// LLVM's "User Guide for AMDGPU Backend" describes code objects, their metadata and the kernel descriptor.

#include <deque>

#include "io/json_reader.hpp"
#include "lang/amd_objects/target.hpp"
#include "lang/elf_file.hpp"
#include "runtime/backend.hpp"
#include "support/bits.hpp"

namespace assay::amdgpu {

struct Descriptor {
    uint32_t lds_bytes;
    uint32_t private_bytes;
    uint32_t argument_bytes;
    uint32_t reserved_0;
    int64_t entry_offset;  ///< From the descriptor.
    uint32_t reserved_1[6];
    uint32_t compute_pgm_rsrc1;
    uint32_t compute_pgm_rsrc2;
    uint16_t properties;
    uint16_t reserved_2[3];

    [[nodiscard]] uint32_t register_blocks() const { return bit_field(compute_pgm_rsrc1, 0, 6) + 1; }
    [[nodiscard]] bool in_wgp_mode() const { return bit_field(compute_pgm_rsrc1, 29, 1) != 0; }
    [[nodiscard]] unsigned wave_size() const { return bit_field(properties, 10, 1) != 0 ? 32 : 64; }
    [[nodiscard]] bool has_dynamic_stack() const { return bit_field(properties, 11, 1) != 0; }
};

static_assert(sizeof(Descriptor) == 64);

/// HSA's kernel dispatch packet, which a kernel can read.
struct DispatchPacket {
    uint16_t header = 0;
    uint16_t dimensions = 3;
    uint16_t group[3] = {};
    uint16_t reserved_0 = 0;
    uint32_t threads[3] = {};  ///< Of the whole grid.
    uint32_t private_bytes = 0;
    uint32_t lds_bytes = 0;
    uint64_t descriptor = 0;
    uint64_t arguments = 0;
    uint64_t reserved_1 = 0;
    uint64_t completion_signal = 0;
};

static_assert(sizeof(DispatchPacket) == 64);

struct CodeKernel {
    struct Hidden {
        std::string kind;
        Parameter place;
    };

    /// With no metadata, the descriptor's argument bytes count as parameters of 8.
    KernelSignature signature;
    std::vector<Hidden> hidden;
    std::string symbol;  ///< The descriptor's.
    uint64_t descriptor_address = 0;
    Descriptor descriptor{};
    uint32_t most_threads = 1024;
    bool calls_the_host = false;

    /// Throws an Error for a shape that this kernel cannot have, and for a service that only HIP's runtime gives.
    void check(const LaunchShape& shape) const;

    /// The caller's arguments, and then the hidden ones.
    [[nodiscard]] std::vector<std::byte> all_arguments(const KernelCall& call) const;

    /// All but its addresses, header and signal.
    [[nodiscard]] DispatchPacket packet(const LaunchShape& shape) const;
};

bool is_code_object(std::string_view bytes);

/// It points into the caller's bytes.
class CodeObject {
public:
    /// Throws an Error for one that is damaged.
    explicit CodeObject(std::string_view bytes);

    [[nodiscard]] const ElfFile& elf() const { return elf_; }
    [[nodiscard]] const std::vector<CodeKernel>& kernels() const { return kernels_; }

    /// A kernel's entry, if there is metadata.
    [[nodiscard]] const std::optional<JsonField>& metadata_of(size_t kernel) const { return entries_[kernel]; }

    /// Such as "gfx90a:xnack-". Empty if neither the metadata nor a known RDNA target in the header gives it.
    [[nodiscard]] const std::string& target() const { return target_; }

    /// Throws an Error unless it is linked, and for that processor.
    void require_runnable_on(std::string_view processor) const;

private:
    ElfFile elf_;
    std::deque<Json> notes_;
    std::string target_;
    std::vector<CodeKernel> kernels_;
    std::vector<std::optional<JsonField>> entries_;
};

/// Throws an Error for a module that is no code object.
void require_code_object(const Module& module);

}  // namespace assay::amdgpu
