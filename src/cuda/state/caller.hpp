#pragma once

#include "cuda/state/refusal.hpp"

namespace assay::libcuda {

enum class Library : uint8_t { driver, runtime, blas, management };

/// The call that a thread is in.
struct Caller {
    const char* name = "";
    Library library = Library::driver;
    bool has_own_default_stream = false;  ///< The null stream is the thread's, and not the legacy one.

    /// The runtime starts the device and its primary context on first use, and so do the libraries over it.
    [[nodiscard]] bool starts_the_device() const { return library != Library::driver; }
};

const Caller& caller();

/// Calls `body(closure)`, and gives its outcome as the library's status.
int run_call(const Caller& call, Code (*body)(void*), void* closure) noexcept;

/// Of this thread's calls of the runtime.
Code& last_error();
const char* last_error_message();

}  // namespace assay::libcuda
