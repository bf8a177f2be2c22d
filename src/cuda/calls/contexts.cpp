#include "cuda/calls/export.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/handles.hpp"
#include "cuda/state/stream_capture.hpp"

namespace assay::libcuda {
namespace {

constexpr unsigned context_flags = 0xff;

Context& primary_of(int number) {
    require_device(number);
    return primary_context();
}

void retain_primary(Context** found, int number) {
    given(found) = &primary_of(number);
    ++primary_context().retains;
    primary_context().activate();
}

void release_primary(int number) {
    if (primary_of(number).retains == 0) {
        refuse(Code::invalid_context, "the primary context is not retained");
    }
    if (--primary_context().retains == 0) {
        primary_context().reset();
    }
}

void get_primary_state(int number, unsigned* flags, int* is_active) {
    given(flags) = primary_of(number).flags;
    given(is_active) = primary_context().is_active ? 1 : 0;
}

void set_primary_flags(int number, unsigned flags) {
    require_flags(flags, context_flags);
    primary_of(number).flags = flags;
}

void create_context(Context** made, unsigned flags, int number) {
    require_device(number);
    require_flags(flags, context_flags);
    Context*& result = given(made);
    result = &new_context(flags);
    push_context(*result);
}

void create_context_with_affinity(Context** made, const void* affinities, int count, unsigned flags, int number) {
    if (affinities != nullptr && count != 0) {
        unsupported("assay lacks contexts on a part of the chip");
    }
    create_context(made, flags, number);
}

/// CUctxCreateParams
struct ContextParameters {
    const void* affinities = nullptr;
    int count = 0;
    const void* graphics = nullptr;
};

void create_context_with(Context** made, const ContextParameters* parameters, unsigned flags, int number) {
    const ContextParameters asked = parameters == nullptr ? ContextParameters() : *parameters;
    if (asked.graphics != nullptr) {
        unsupported("assay lacks contexts that are shared with graphics");
    }
    create_context_with_affinity(made, asked.affinities, asked.count, flags, number);
}

void destroy_context(const Context* handle) {
    Context& doomed = context_at(handle);
    if (&doomed == &primary_context() || !doomed.is_active) {
        refuse(Code::invalid_context, "the context is the primary one, or was destroyed before");
    }
    doomed.reset();
    if (current_context() == &doomed) {
        pop_context();
    }
}

Context& given_or_current(const Context* handle) {
    return handle == nullptr ? context_despite_faults() : context_at(handle);
}

void get_current(Context** found) {
    device();
    given(found) = current_context();
}

void set_current(const Context* handle) {
    device();
    set_current_context(handle == nullptr ? nullptr : &context_at(handle));
}

void get_device_of_context(int* number, const Context* handle) {
    given_or_current(handle);
    given(number) = 0;
}

void get_api_version(const Context* handle, unsigned* version) {
    constexpr unsigned of_64_bit_addresses = 3020;
    given_or_current(handle);
    given(version) = of_64_bit_addresses;
}

void synchronize_context(const Context* handle) {
    given_or_current(handle);
    throw_any_fault();
    synchronize_device();
}

size_t& limit_of(int which) {
    Context& current = context();
    if (which == Context::launch_depth || which < 0 || which >= Context::limits) {
        refuse(Code::unsupported_limit, "an H100 has no limit {}", which);
    }
    return current.limit[which];
}

void set_limit(int which, size_t value) {
    size_t& limit = limit_of(which);
    if (which == Context::shared) {
        bad_input("that limit cannot be set");
    }
    if (which == Context::heap) {
        require_emulation("the size of the heap");
        model_memory()->heap().set_size(value);
    }
    limit = value;
}

void get_priorities(int* least, int* greatest) {
    context();
    offer(least, 0);
    offer(greatest, is_emulated ? card::highest_priority : 0);
}

void set_cache_preference(int preference) {
    constexpr int last = 3;
    if (preference < 0 || preference > last) {
        bad_input("{} is no preference for the cache", preference);
    }
    context().cache_preference = preference;
}

}  // namespace

ASSAY_DRIVER(cuDevicePrimaryCtxRetain, retain_primary);
ASSAY_DRIVER(cuDevicePrimaryCtxRelease, release_primary);
ASSAY_DRIVER(cuDevicePrimaryCtxRelease_v2, release_primary);
ASSAY_DRIVER(cuDevicePrimaryCtxReset, [](int number) { primary_of(number).reset(); });
ASSAY_DRIVER(cuDevicePrimaryCtxReset_v2, body_of_cuDevicePrimaryCtxReset);
ASSAY_RUNTIME(cudaDeviceReset, [] { primary_of(0).reset(); });
ASSAY_RUNTIME(cudaThreadExit, body_of_cudaDeviceReset);
ASSAY_DRIVER(cuDevicePrimaryCtxGetState, get_primary_state);
ASSAY_DRIVER(cuDevicePrimaryCtxSetFlags, set_primary_flags);
ASSAY_DRIVER(cuDevicePrimaryCtxSetFlags_v2, set_primary_flags);
ASSAY_DRIVER(cuCtxCreate_v2, create_context);
ASSAY_DRIVER(cuCtxCreate_v3, create_context_with_affinity);
ASSAY_DRIVER(cuCtxCreate_v4, create_context_with);
ASSAY_DRIVER(cuCtxDestroy, destroy_context);
ASSAY_DRIVER(cuCtxDestroy_v2, destroy_context);
ASSAY_DRIVER(cuCtxGetCurrent, get_current);
ASSAY_DRIVER(cuCtxSetCurrent, set_current);
ASSAY_DRIVER(cuCtxPushCurrent, [](const Context* handle) { push_context(context_at(handle)); });
ASSAY_DRIVER(cuCtxPushCurrent_v2, body_of_cuCtxPushCurrent);
ASSAY_DRIVER(cuCtxPopCurrent, [](Context** popped) { offer(popped, &pop_context()); });
ASSAY_DRIVER(cuCtxPopCurrent_v2, body_of_cuCtxPopCurrent);
ASSAY_DRIVER(cuCtxGetDevice, [](int* number) { get_device_of_context(number, nullptr); });
ASSAY_DRIVER(cuCtxGetDevice_v2, get_device_of_context);
ASSAY_DRIVER(cuCtxGetApiVersion, get_api_version);
ASSAY_DRIVER(cuCtxGetId, [](const Context* handle, uint64_t* id) { given(id) = given_or_current(handle).id; });
ASSAY_DRIVER(cuCtxGetFlags, [](unsigned* flags) { given(flags) = context_despite_faults().flags; });
ASSAY_DRIVER(cuCtxSetFlags, [](unsigned flags) { context().flags = flags; });
ASSAY_BOTH(cuCtxSynchronize, cudaDeviceSynchronize, [] { synchronize_context(nullptr); });
ASSAY_DRIVER(cuCtxSynchronize_v2, synchronize_context);
ASSAY_RUNTIME(cudaThreadSynchronize, body_of_cuCtxSynchronize);
ASSAY_BOTH(cuCtxGetLimit, cudaDeviceGetLimit, [](size_t* value, int which) { given(value) = limit_of(which); });
ASSAY_BOTH(cuCtxSetLimit, cudaDeviceSetLimit, set_limit);
ASSAY_BOTH(cuCtxGetStreamPriorityRange, cudaDeviceGetStreamPriorityRange, get_priorities);

// The caches change no result, and Hopper's shared memory has only banks of four bytes.
ASSAY_BOTH(cuCtxGetCacheConfig, cudaDeviceGetCacheConfig,
           [](int* preference) { given(preference) = context().cache_preference; });
ASSAY_BOTH(cuCtxSetCacheConfig, cudaDeviceSetCacheConfig, set_cache_preference);
ASSAY_BOTH(cuCtxResetPersistingL2Cache, cudaCtxResetPersistingL2Cache, [] { context(); });
ASSAY_BOTH(cuCtxGetSharedMemConfig, cudaDeviceGetSharedMemConfig, [](int* four_bytes) { given(four_bytes) = 1; });
ASSAY_BOTH(cuCtxSetSharedMemConfig, cudaDeviceSetSharedMemConfig, [] { context(); });

}  // namespace assay::libcuda
