#include "resources/occupancy.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "resources/target.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace assay::resources {
namespace {

constexpr uint64_t unlimited = UINT32_MAX;
constexpr uint64_t usual_threads = 256;

constexpr std::array all_resources = {
    Resource::threads,          Resource::warps,        Resource::block_slots, Resource::registers,
    Resource::scalar_registers, Resource::shared_bytes, Resource::barriers,    Resource::virtual_resources};

/// Nothing of a resource that is counted as 0 is ever short.
uint64_t times_in(uint64_t supply, uint64_t demand) {
    return supply == 0 || demand == 0 ? unlimited : supply / demand;
}

uint64_t registers_held(const Kernel& kernel) {
    return kernel.allocated_registers.value_or(kernel.registers);
}

uint64_t warps_by_registers(const Unit& unit, uint64_t registers) {
    if (registers > unit.most_registers_per_thread) {
        return 0;
    }
    return times_in(unit.registers_per_lane, round_up(registers, unit.register_granule));
}

/// Blocks of one size, on one unit.
class Placement {
public:
    Placement(const Kernel& kernel, const Unit& unit, uint64_t threads, uint64_t dynamic_shared_bytes)
        : kernel_(kernel),
          unit_(unit),
          threads_(threads),
          shared_bytes_(kernel.static_shared_bytes + dynamic_shared_bytes),
          block_warps_(divide_up(threads, kernel.warp_size)) {}

    [[nodiscard]] uint64_t warps_in(uint64_t blocks) const { return blocks * block_warps_; }

    [[nodiscard]] double percent_of(uint64_t blocks) const {
        return 100.0 * static_cast<double>(warps_in(blocks)) /
               static_cast<double>(unit_.partitions * unit_.warps_per_partition);
    }

    /// 0 for a resource of which the kernel cannot give any up.
    [[nodiscard]] uint64_t demand(Resource resource) const {
        switch (resource) {
            case Resource::registers: return registers_held(kernel_);
            case Resource::scalar_registers: return kernel_.scalar_registers.value_or(0);
            case Resource::shared_bytes: return shared_bytes_;
            case Resource::barriers: return kernel_.barriers.value_or(0);
            case Resource::virtual_resources: return kernel_.virtual_resources.value_or(0);
            default: return 0;
        }
    }

    /// The blocks that one resource has room for, were the demand for it `amount`.
    [[nodiscard]] uint64_t room(Resource resource, uint64_t amount) const {
        switch (resource) {
            case Resource::threads: return allows_threads() ? unlimited : 0;
            case Resource::warps: return blocks_in(unit_.warps_per_partition);
            case Resource::block_slots:
                return block_warps_ > 1 || unit_.single_warps_need_slots ? unit_.block_slots : unlimited;
            case Resource::registers: return blocks_in(warps_by_registers(unit_, amount));
            case Resource::scalar_registers: return blocks_in(times_in(unit_.scalar_registers, amount));
            case Resource::shared_bytes: return blocks_by_shared(amount);
            case Resource::barriers: return times_in(unit_.barriers, amount);
            case Resource::virtual_resources: return times_in(unit_.virtual_resources, amount);
        }
        return unlimited;
    }

    [[nodiscard]] uint64_t room(Resource resource) const { return room(resource, demand(resource)); }

    /// The largest demand that leaves room for `blocks`, if there is one.
    [[nodiscard]] Amount most_for(Resource resource, uint64_t blocks) const {
        if (room(resource, 0) < blocks) {
            return std::nullopt;
        }
        uint64_t fits = 0;
        for (uint64_t too_much = demand(resource) + 1; too_much - fits > 1;) {
            const uint64_t middle = (fits + too_much) / 2;
            (room(resource, middle) >= blocks ? fits : too_much) = middle;
        }
        return fits;
    }

private:
    [[nodiscard]] bool allows_threads() const {
        return threads_ <= std::min<uint64_t>(kernel_.thread_bound.value_or(largest_group), largest_group) &&
               threads_ == kernel_.required_threads.value_or(threads_);
    }

    [[nodiscard]] uint64_t blocks_in(uint64_t warps_per_partition) const {
        return warps_per_partition * unit_.partitions / block_warps_;
    }

    [[nodiscard]] uint64_t blocks_by_shared(uint64_t bytes) const {
        if (bytes > unit_.most_shared_bytes_per_block) {
            return 0;
        }
        return times_in(unit_.shared_bytes, round_up(bytes + unit_.reserved_shared_bytes, unit_.shared_granule));
    }

    const Kernel& kernel_;
    const Unit& unit_;
    uint64_t threads_;
    uint64_t shared_bytes_;
    uint64_t block_warps_;
};

std::optional<Occupancy::Step> step_above(const Placement& placement, uint64_t blocks) {
    Occupancy::Step step{.blocks = unlimited};
    for (const Resource resource : all_resources) {
        const Amount most = placement.most_for(resource, blocks + 1);
        if (!most) {
            return std::nullopt;
        }
        if (*most < placement.demand(resource)) {
            step.cuts.push_back({resource, placement.demand(resource), *most});
        }
        step.blocks = std::min(step.blocks, placement.room(resource, *most));
    }
    step.percent = placement.percent_of(step.blocks);
    return step;
}

}  // namespace

std::string_view name(Resource resource) {
    constexpr std::string_view names[] = {"threads",          "warps",        "block_slots", "registers",
                                          "scalar_registers", "shared_bytes", "barriers",    "virtual_resources"};
    return names[static_cast<size_t>(resource)];
}

std::optional<Occupancy> occupancy_of(const Kernel& kernel, const LaunchSize& launch) {
    const std::optional<Unit> unit = unit_for(kernel);
    if (!unit) {
        return std::nullopt;
    }
    const LaunchSize size = launch.or_else(kernel.launch);
    const uint64_t bound = std::min<uint64_t>(kernel.thread_bound.value_or(usual_threads), largest_group);
    Occupancy occupancy{.threads = size.threads.value_or(kernel.required_threads.value_or(bound)),
                        .dynamic_shared_bytes = size.dynamic_shared_bytes.value_or(0),
                        .unit = unit->name,
                        .blocks = unlimited};
    const Placement placement(kernel, *unit, occupancy.threads, occupancy.dynamic_shared_bytes);
    for (const Resource resource : all_resources) {
        occupancy.blocks = std::min(occupancy.blocks, placement.room(resource));
    }
    for (const Resource resource : all_resources) {
        if (placement.room(resource) == occupancy.blocks) {
            occupancy.limited_by.push_back(resource);
        }
    }
    occupancy.warps = placement.warps_in(occupancy.blocks);
    occupancy.percent = placement.percent_of(occupancy.blocks);
    occupancy.next_step = step_above(placement, occupancy.blocks);
    occupancy.needs_opt_in = unit->shared_bytes_without_asking != 0 && occupancy.blocks != 0 &&
                             placement.demand(Resource::shared_bytes) > unit->shared_bytes_without_asking;
    return occupancy;
}

Amount max_threads_of(const Kernel& kernel) {
    const std::optional<Unit> unit = unit_for(kernel);
    if (!unit) {
        return std::nullopt;
    }
    const uint64_t by_registers =
        warps_by_registers(*unit, registers_held(kernel)) * unit->partitions * kernel.warp_size;
    return std::min({by_registers, uint64_t{largest_group}, kernel.thread_bound.value_or(unlimited),
                     kernel.required_threads.value_or(unlimited)});
}

Amount waves_per_simd_of(const Kernel& kernel) {
    const std::optional<Unit> unit = unit_for(kernel);
    if (!unit || !kernel.scalar_registers || !kernel.thread_bound) {
        return std::nullopt;
    }
    const Placement placement(kernel, *unit, *kernel.thread_bound, 0);
    const uint64_t blocks = std::min({placement.room(Resource::warps), placement.room(Resource::block_slots),
                                      times_in(unit->shared_bytes, kernel.static_shared_bytes)});
    return std::min({divide_up(placement.warps_in(blocks), unit->partitions),
                     warps_by_registers(*unit, registers_held(kernel)),
                     times_in(unit->scalar_registers, *kernel.scalar_registers)});
}

Occupancy require_occupancy(const Kernel& kernel, const LaunchSize& launch) {
    std::optional<Occupancy> occupancy = occupancy_of(kernel, launch);
    if (!occupancy) {
        unsupported(
            "assay does not know the limits of target {}; it knows sm_75 to sm_121, gfx90a, gfx942 and RDNA 2 to 4. "
            "Choose others with --target",
            in_quotes(kernel.target));
    }
    return std::move(*occupancy);
}

std::vector<std::string> occupancy_warnings(const std::vector<Kernel>& kernels) {
    std::set<std::string> unknown;
    size_t known = 0;
    size_t opting_in = 0;
    for (const Kernel& kernel : kernels) {
        if (const std::optional<Occupancy> occupancy = occupancy_of(kernel)) {
            ++known;
            opting_in += occupancy->needs_opt_in ? 1 : 0;
        } else {
            unknown.insert(printable(kernel.target));
        }
    }
    if (known == 0) {
        require_occupancy(kernels.front());
    }
    std::vector<std::string> warnings;
    if (!unknown.empty()) {
        warnings.push_back(
            fmt::format("there is no occupancy for {}, whose limits assay does not know", fmt::join(unknown, ", ")));
    }
    if (opting_in != 0) {
        warnings.push_back(
            fmt::format("for {} with over 48 KiB of shared memory, the program must raise "
                        "cudaFuncAttributeMaxDynamicSharedMemorySize",
                        counted(opting_in, "kernel")));
    }
    return warnings;
}

}  // namespace assay::resources
