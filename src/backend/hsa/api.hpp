#pragma once

// The few entry points of AMD's HSA runtime that assay uses, so that it builds with no ROCm. Handles are 64 bits.

#include <cstddef>
#include <cstdint>
#include <string>

namespace assay::hsa {

using Result = int;
using Handle = uint64_t;

// The values of hsa.h and hsa_ext_amd.h, under their names without HSA_ or HSA_AMD_.
enum : int {
    status_error_invalid_allocation = 0x1003,
    status_error_out_of_resources = 0x1008,
    status_error_invalid_code_object = 0x1010,
    status_error_memory_aperture_violation = 41,
    status_error_illegal_instruction = 42,
    status_error_memory_fault = 43,

    agent_info_name = 0,
    agent_info_wavefront_size = 6,
    agent_info_queue_min_size = 13,
    agent_info_device = 17,
    agent_info_compute_unit_count = 0xa002,
    agent_info_product_name = 0xa009,
    agent_info_memory_avail = 0xa015,
    device_type_cpu = 0,
    device_type_gpu = 1,

    memory_pool_info_segment = 0,
    memory_pool_info_global_flags = 1,
    memory_pool_info_size = 2,
    memory_pool_info_runtime_alloc_allowed = 5,
    segment_global = 0,
    memory_pool_global_flag_kernarg_init = 1,
    memory_pool_global_flag_fine_grained = 2,
    memory_pool_global_flag_coarse_grained = 4,

    profile_full = 1,
    default_float_rounding_mode_default = 0,
    executable_symbol_info_variable_size = 9,
    executable_symbol_info_variable_address = 21,
    executable_symbol_info_kernel_object = 22,

    queue_type_multi = 0,
    packet_type_kernel_dispatch = 2,
    packet_header_barrier = 8,
    packet_header_scacquire_fence_scope = 9,
    packet_header_screlease_fence_scope = 11,
    fence_scope_system = 2,
    signal_condition_lt = 2,
    wait_state_blocked = 0,
    gpu_memory_fault_event = 0,
};

/// The start of hsa_queue_t.
struct Ring {
    uint32_t type;
    uint32_t features;
    void* packets;
    Handle doorbell;
    uint32_t size;
};

/// The start of hsa_amd_event_t, for a memory fault.
struct Event {
    int type;
    Handle agent;
    uint64_t address;
};

// clang-format off
#define ASSAY_HSA_ENTRY_POINTS(X) \
    X(Result, hsa_init, void) \
    X(Result, hsa_status_string, Result, const char**) \
    X(Result, hsa_iterate_agents, Result (*)(Handle, void*), void*) \
    X(Result, hsa_agent_get_info, Handle, int, void*) \
    X(Result, hsa_amd_agent_iterate_memory_pools, Handle, Result (*)(Handle, void*), void*) \
    X(Result, hsa_amd_memory_pool_get_info, Handle, int, void*) \
    X(Result, hsa_amd_memory_pool_allocate, Handle, size_t, uint32_t, void**) \
    X(Result, hsa_amd_memory_pool_free, void*) \
    X(Result, hsa_amd_agents_allow_access, uint32_t, const Handle*, const uint32_t*, const void*) \
    X(Result, hsa_amd_memory_lock_to_pool, void*, size_t, Handle*, int, Handle, uint32_t, void**) \
    X(Result, hsa_amd_memory_unlock, void*) \
    X(Result, hsa_memory_copy, void*, const void*, size_t) \
    X(Result, hsa_amd_register_system_event_handler, Result (*)(const Event*, void*), void*) \
    X(Result, hsa_code_object_reader_create_from_memory, const void*, size_t, Handle*) \
    X(Result, hsa_code_object_reader_destroy, Handle) \
    X(Result, hsa_executable_create_alt, int, int, const char*, Handle*) \
    X(Result, hsa_executable_load_agent_code_object, Handle, Handle, Handle, const char*, Handle*) \
    X(Result, hsa_executable_freeze, Handle, const char*) \
    X(Result, hsa_executable_destroy, Handle) \
    X(Result, hsa_executable_get_symbol_by_name, Handle, const char*, const Handle*, Handle*) \
    X(Result, hsa_executable_symbol_get_info, Handle, int, void*) \
    X(Result, hsa_queue_create, Handle, uint32_t, uint32_t, void (*)(Result, Ring*, void*), void*, uint32_t, uint32_t, Ring**) \
    X(Result, hsa_queue_destroy, Ring*) \
    X(uint64_t, hsa_queue_add_write_index_relaxed, const Ring*, uint64_t) \
    X(Result, hsa_signal_create, int64_t, uint32_t, const Handle*, Handle*) \
    X(Result, hsa_signal_destroy, Handle) \
    X(void, hsa_signal_store_screlease, Handle, int64_t) \
    X(int64_t, hsa_signal_wait_scacquire, Handle, int, int64_t, uint64_t, int)
// clang-format on

struct Api {
#define ASSAY_DECLARE(Returned, name, ...) \
    Returned (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_HSA_ENTRY_POINTS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

    std::string version;  ///< Such as "ROCr 1.14.0".

    /// Loads and starts the runtime on first use. Throws an Error where there is none, or no GPU for it.
    static const Api& get();

    /// Throws an Error, in plain words, unless the result is success.
    void check(Result result, const char* action) const;

    /// Keeps the first fault that the runtime reports, on a thread of its own. The process cannot recover from one.
    void note_queue_error(Result result) const;
    void throw_any_fault() const;
};

/// Throws an Error where there is plainly no runtime. It starts nothing.
void require_runtime();

}  // namespace assay::hsa
