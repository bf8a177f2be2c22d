#pragma once

#include <array>
#include <atomic>

#include "cuda/state/refusal.hpp"
#include "runtime/api/state.hpp"

namespace assay::libcuda {

/// The one device. The runtime's calls open it; the driver's need `open_device` first. It lasts as long as the process.
RuntimeState& device();
void open_device();

/// The only device is number 0.
void require_device(int number);

/// A fault sticks: from then on, all that needs a context gives its code.
void note_fault(const Error& error, Code code);
bool has_faulted();
void throw_any_fault();

/// The model has logged this fault already.
void note_logged_fault();

/// All contexts share the device's addresses and its legacy stream. One owns what was made while it was current.
struct Context {
    /// By cudaLimit.
    enum Limit { stack, print_buffer, heap, launch_depth, pending_launches, fetch_size, lasting_cache, shared, limits };

    uint64_t id = 0;
    unsigned flags = 0;
    std::atomic<bool> is_active = false;
    std::atomic<int> retains = 0;
    int cache_preference = 0;
    std::array<size_t, limits> limit{};

    void activate();

    /// Releases all that it owns.
    void reset();
};

Context& primary_context();

/// Contexts are never freed, so a stale one is known for what it is.
Context& new_context(unsigned flags);
Context& context_at(const Context* handle);

/// The top of this thread's stack, or null.
Context* current_context();
void set_current_context(Context* context);
void push_context(Context& context);
Context& pop_context();

/// The current one, which for the runtime may have to be made. `context` also throws any fault.
Context& context_despite_faults();
Context& context();

/// Waits for every stream.
void synchronize_device();

}  // namespace assay::libcuda
