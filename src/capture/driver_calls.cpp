#include "capture/driver_calls.hpp"

#include "support/fail.hpp"
#include "support/shared_library.hpp"

namespace assay::capture {

const DriverCalls& DriverCalls::get() {
    static const DriverCalls loaded = [] {
        const SharedLibrary library({cuda::driver_library}, "NVIDIA's driver is not installed");
        DriverCalls calls;
#define ASSAY_REQUIRE(name, ...)                                                                    \
    if (!library.find(calls.name, #name)) {                                                         \
        unsupported("NVIDIA's driver lacks {}; capturing needs one for CUDA 12.5 or later", #name); \
    }
        ASSAY_CUDA_CAPTURE_ENTRY_POINTS(ASSAY_REQUIRE)
        return calls;
    }();
    return loaded;
}

}  // namespace assay::capture
