#pragma once

#include <span>

#include "support/fail.hpp"

namespace assay::libcuda {

/// The numbers of CUresult and cudaError_t, which agree where both have one. Status has those that a Runtime gives.
enum class Code {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    not_initialised = 3,
    invalid_symbol = 13,
    invalid_copy_direction = 21,
    no_device = 100,
    invalid_device = 101,
    invalid_image = 200,
    invalid_context = 201,
    no_code_for_device = 209,
    unsupported_limit = 215,
    no_peer_access = 217,
    invalid_ptx = 218,
    ptx_too_new = 222,
    invalid_source = 300,
    file_not_found = 301,
    invalid_handle = 400,
    illegal_state = 401,
    lossy_query = 402,
    not_found = 500,
    not_ready = 600,
    peer_access_not_enabled = 705,
    context_destroyed = 709,
    not_registered = 713,
    launch_failure = 719,
    cooperative_grid_too_large = 720,
    not_supported = 801,
    capture_implicit = 906,
    capture_wrong_thread = 908,
    update_failed = 910,
    invalid_cluster_size = 912,
    unknown = 999,
};

/// For what a GPU refuses too, and so is the program's to handle. What only we lack is `unsupported`.
template <typename... Arguments>
[[noreturn]] void refuse(Code code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw Error(ErrorKind::bad_input, fmt::format(format, std::forward<Arguments>(arguments)...), 0,
                static_cast<Status>(code));
}

/// What a pointer from the caller points to.
template <typename Value>
Value& given(Value* pointer) {
    if (pointer == nullptr) {
        bad_input("a pointer that must not be null is null");
    }
    return *pointer;
}

template <typename Value>
std::span<Value> given(Value* start, size_t count) {
    return count == 0 ? std::span<Value>() : std::span(&given(start), count);
}

/// For a result that the caller may do without.
template <typename Value>
void offer(Value* place, const std::type_identity_t<Value>& value) {
    if (place != nullptr) {
        *place = value;
    }
}

inline void require_flags(uint64_t flags, uint64_t known) {
    if ((flags & ~known) != 0) {
        bad_input("the flags {:#x} are not known here", flags & ~known);
    }
}

}  // namespace assay::libcuda
