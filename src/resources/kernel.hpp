#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/kernel.hpp"

namespace assay::resources {

/// Empty where a vendor has no such thing, or the module does not say.
using Amount = std::optional<uint64_t>;

/// How a kernel is launched, where that is known.
struct LaunchSize {
    Amount threads;
    Amount dynamic_shared_bytes;

    /// Takes what it lacks from `other`.
    [[nodiscard]] LaunchSize or_else(const LaunchSize& other) const {
        return {threads ? threads : other.threads,
                dynamic_shared_bytes ? dynamic_shared_bytes : other.dynamic_shared_bytes};
    }
};

/// What one compiled kernel needs. docs/formats.md explains the fields; no amount is over 32 bits.
struct Kernel {
    std::string name;
    std::string symbol;
    std::string target;
    std::string file;

    uint64_t registers = 0;
    uint64_t static_shared_bytes = 0;
    uint64_t stack_bytes = 0;
    bool has_dynamic_stack = false;
    Amount spills;
    Amount thread_bound;
    Amount required_threads;
    uint64_t warp_size = 32;
    uint64_t parameter_bytes = 0;
    std::vector<Parameter> parameters;

    // NVIDIA's.
    Amount spill_store_bytes;
    Amount spill_load_bytes;
    Amount barriers;
    Amount virtual_resources;

    // AMD's.
    Amount allocated_registers;
    Amount accumulator_registers;
    Amount scalar_registers;
    Amount vector_spills;
    Amount scalar_spills;
    bool in_wgp_mode = false;

    LaunchSize launch;
};

}  // namespace assay::resources
