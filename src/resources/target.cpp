#include "resources/target.hpp"

#include <algorithm>

#include "runtime/launch.hpp"

namespace assay::resources {
namespace {

constexpr uint64_t kib = 1024;

struct NvidiaRow {
    std::string_view processor;
    uint64_t warps;
    uint64_t block_slots;
    uint64_t shared_kib;
    uint64_t barriers;
    uint64_t virtual_resources;
};

// From NVIDIA's programming guide and occupancy calculator. sm_101 is the earlier name of sm_110.
// clang-format off
constexpr NvidiaRow nvidia_rows[] = {
    {"sm_75",  32, 16,  64,  0,   0},
    {"sm_80",  64, 32, 164,  0,   0},
    {"sm_86",  48, 16, 100,  0,   0},
    {"sm_87",  48, 16, 164,  0,   0},
    {"sm_88",  48, 16, 100,  0,   0},
    {"sm_89",  48, 24, 100,  0,   0},
    {"sm_90",  64, 32, 228, 64,   0},
    {"sm_100", 64, 32, 228, 64, 128},
    {"sm_101", 48, 24, 228, 24, 128},
    {"sm_103", 64, 32, 228, 64, 128},
    {"sm_110", 48, 24, 228, 24, 128},
    {"sm_120", 48, 24, 100, 24, 128},
    {"sm_121", 48, 24, 100, 24, 128},
};
// clang-format on

// From LLVM's AMDGPU back end.
constexpr std::string_view cdna_processors[] = {"gfx90a", "gfx940", "gfx941", "gfx942"};
constexpr std::string_view rdna_processors[] = {
    "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034",         "gfx1035",       "gfx1036",
    "gfx1102", "gfx1103", "gfx1150", "gfx1152", "gfx10-3-generic", "gfx11-generic", "gfx12-generic"};
constexpr std::string_view rdna_processors_with_more_registers[] = {"gfx1100", "gfx1101", "gfx1151", "gfx1200",
                                                                    "gfx1201"};

Unit nvidia_unit(const NvidiaRow& row) {
    const bool is_turing = row.processor == "sm_75";
    const uint64_t reserved = is_turing ? 0 : nvidia_reserved_shared_bytes;
    return {.name = "SM",
            .warps_per_partition = row.warps / 4,
            .registers_per_lane = 512,
            .register_granule = 8,
            .most_registers_per_thread = 256,
            .shared_bytes = row.shared_kib * kib,
            .shared_granule = is_turing ? 256U : 128U,
            .reserved_shared_bytes = reserved,
            .most_shared_bytes_per_block = row.shared_kib * kib - reserved,
            .shared_bytes_without_asking = usual_shared_bytes,
            .block_slots = row.block_slots,
            .barriers = row.barriers,
            .virtual_resources = row.virtual_resources};
}

constexpr Unit cdna_unit = {.name = "CU",
                            .warps_per_partition = 8,
                            .registers_per_lane = 512,
                            .register_granule = 8,
                            .most_registers_per_thread = 512,
                            .scalar_registers = 800,
                            .shared_bytes = 64 * kib,
                            .shared_granule = 512,
                            .most_shared_bytes_per_block = 64 * kib,
                            .block_slots = 16,
                            .single_warps_need_slots = false};

Unit rdna_unit(const Kernel& kernel, bool has_more_registers) {
    const uint64_t compute_units = kernel.in_wgp_mode ? 2 : 1;
    const uint64_t granule = (has_more_registers ? 24 : 16) * 32 / kernel.warp_size;
    return {.name = kernel.in_wgp_mode ? "WGP" : "CU",
            .partitions = 2 * compute_units,
            .warps_per_partition = 16,
            .registers_per_lane = 64 * granule,
            .register_granule = granule,
            .most_registers_per_thread = 256,
            .shared_bytes = 64 * kib * compute_units,
            .shared_granule = 512,
            .most_shared_bytes_per_block = 64 * kib,
            .block_slots = 16 * compute_units,
            .single_warps_need_slots = false};
}

}  // namespace

std::string_view processor_of(std::string_view target) {
    return target.substr(0, target.starts_with("sm_") ? target.find_first_of("af") : target.find(':'));
}

std::optional<Unit> unit_for(const Kernel& kernel) {
    const std::string_view processor = processor_of(kernel.target);
    if (const auto* row = std::ranges::find(nvidia_rows, processor, &NvidiaRow::processor);
        row != std::end(nvidia_rows)) {
        return nvidia_unit(*row);
    }
    if (std::ranges::count(cdna_processors, processor) != 0) {
        return cdna_unit;
    }
    const bool has_more_registers = std::ranges::count(rdna_processors_with_more_registers, processor) != 0;
    if (has_more_registers || std::ranges::count(rdna_processors, processor) != 0) {
        return rdna_unit(kernel, has_more_registers);
    }
    return std::nullopt;
}

}  // namespace assay::resources
