#include "backend/hsa/api.hpp"

#include <unistd.h>

#include <mutex>
#include <optional>

#include "lang/amdgpu/rocm.hpp"
#include "support/fail.hpp"
#include "support/shared_library.hpp"

namespace assay::hsa {
namespace {

struct Fault {
    std::mutex mutex;
    std::optional<Error> first;

    void note(Status status, const std::string& message) {
        const std::lock_guard lock(mutex);
        if (!first) {
            first = Error(ErrorKind::fault, message, 0, status);
        }
    }
};

/// It is never destroyed, as the runtime's threads outlive `main`.
Fault& fault_so_far() {
    static auto* const fault = new Fault;
    return *fault;
}

/// Without a handler that reports success, the runtime aborts the process.
Result on_event(const Event* event, void* /*user*/) {
    if (event->type == gpu_memory_fault_event) {
        fault_so_far().note(Status::illegal_address,
                            fmt::format("the kernel reached a wild address near {:#x}; run it on a model to see where",
                                        event->address));
    } else {
        fault_so_far().note(Status::launch_failure, "the GPU hung or was reset");
    }
    return 0;
}

SharedLibrary open_library() {
    return {amdgpu::rocm_libraries({"libhsa-runtime64.so.1"}),
            "AMD's HSA runtime is not installed; get ROCm or conda-forge's rocr-runtime, and set ROCM_PATH",
            Status::no_device};
}

Api start() {
    const SharedLibrary library = open_library();
    Api api;
    const auto require = [&](auto& function, const char* name) {
        if (!library.find(function, name)) {
            unsupported("AMD's HSA runtime lacks {}; install ROCm 6 or later", name);
        }
    };
#define ASSAY_FIND(Returned, name, ...) require(api.name, #name);
    ASSAY_HSA_ENTRY_POINTS(ASSAY_FIND)
#undef ASSAY_FIND
    const std::string file = library.file_of("hsa_init");
    api.version = "ROCr " + (file.rfind(".so.") == std::string::npos ? "unknown" : file.substr(file.rfind(".so.") + 4));
    if (const Result result = api.hsa_init(); result != 0) {
        if (::access("/dev/kfd", F_OK) != 0) {
            fail(Status::no_device, "AMD's runtime finds no GPU (status {:#x}), and there is no /dev/kfd", result);
        }
        unsupported("AMD's runtime cannot use the GPU (status {:#x}); check that you are in the group of /dev/kfd",
                    result);
    }
    api.check(api.hsa_amd_register_system_event_handler(on_event, nullptr), "watch for faults");
    return api;
}

std::string words_for(const Api& api, Result result) {
    const char* text = nullptr;
    return api.hsa_status_string(result, &text) == 0 ? text : fmt::format("status {:#x}", result);
}

}  // namespace

const Api& Api::get() {
    static const Api api = start();
    return api;
}

void Api::check(Result result, const char* action) const {
    if (result == 0) {
        return;
    }
    throw_any_fault();
    const Status status = result == status_error_invalid_code_object ? Status::invalid_image : Status::unspecified;
    throw Error(status == Status::invalid_image ? ErrorKind::bad_input : ErrorKind::unsupported,
                fmt::format("AMD's runtime cannot {}: {}", action, words_for(*this, result)), 0,
                result == status_error_out_of_resources || result == status_error_invalid_allocation
                    ? Status::out_of_memory
                    : status);
}

void Api::note_queue_error(Result result) const {
    if (result == status_error_memory_aperture_violation || result == status_error_memory_fault) {
        fault_so_far().note(Status::illegal_address,
                            "the kernel reached a wild address; run it on a model to see where");
    } else if (result == status_error_illegal_instruction) {
        fault_so_far().note(Status::illegal_instruction, "the kernel has an illegal instruction");
    } else {
        fault_so_far().note(Status::launch_failure, "the kernel failed: " + words_for(*this, result));
    }
}

void Api::throw_any_fault() const {
    const std::lock_guard lock(fault_so_far().mutex);
    if (fault_so_far().first) {
        throw Error(*fault_so_far().first);
    }
}

void require_runtime() {
    open_library();
}

}  // namespace assay::hsa
