#pragma once

// The records of a cubin's .nv.info and .nv.compat sections.

#include "lang/elf_file.hpp"
#include "support/bits.hpp"

namespace assay::sass {

/// The EIATTR_ and EICOMPAT_ATTR_ numbers, as cuobjdump names them.
enum class Attribute : uint8_t {
    max_threads = 0x05,
    cuda_accelerator_target = 0x09,  ///< In .nv.compat.
    reqntid = 0x10,
    frame_size = 0x11,
    min_stack_size = 0x12,
    kparam_info = 0x17,
    regcount = 0x2f,
    cuda_api_version = 0x37,
    cluster_size = 0x3d,
    explicit_cluster = 0x3e,
    max_cluster_rank = 0x3f,
    kparam_info_v2 = 0x45,
    vrc_cta_init_count = 0x4a,
    num_barriers = 0x4c,
    annotations = 0x55,
    blocks_are_clusters = 0x5b,
};

inline constexpr char sized_record_format = 4;

[[noreturn]] void throw_damaged_section(std::string_view section);

/// A record is a format, an attribute and 16 bits. For one format these count the bytes of the value, which follow; for
/// the others they are the value. Calls `visit(attribute, value)`. A null section has no records.
template <typename Visit>
void for_each_record(const ElfFile::Section* section, const Visit& visit) {
    constexpr size_t head_bytes = 4;
    for (std::string_view rest = section == nullptr ? "" : section->bytes; rest.size() >= head_bytes;) {
        const bool is_sized = rest[0] == sized_record_format;
        const size_t size = is_sized ? load<uint16_t>(&rest[2]) : 0;
        if (head_bytes + size > rest.size()) {
            throw_damaged_section(section->name);
        }
        visit(static_cast<Attribute>(rest[1]), is_sized ? rest.substr(head_bytes, size) : rest.substr(2, 2));
        rest.remove_prefix(head_bytes + size);
    }
}

}  // namespace assay::sass
