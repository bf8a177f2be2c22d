#include "cuda/state/caller.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include "cuda/state/device.hpp"
#include "cuda/state/emulation.hpp"

namespace assay::libcuda {
namespace {

// Statics of the program may make calls after its thread's objects have gone, so none of these has a destructor.
thread_local Caller present_call;
thread_local Code latest_code = Code::success;
thread_local std::array<char, 2048> latest_message;

Code code_of(const Error& error) {
    if (error.status() != Status::unspecified) {
        return static_cast<Code>(error.status());
    }
    if (error.kind() == ErrorKind::unsupported) {
        return Code::not_supported;
    }
    return error.kind() == ErrorKind::bad_input ? Code::invalid_value : Code::launch_failure;
}

Code note(Code code, const char* message) {
    if (present_call.library == Library::runtime) {
        latest_code = code;
        std::snprintf(latest_message.data(), latest_message.size(), "%s", message);
    }
    return code;
}

Code outcome_of(Code (*body)(void*), void* closure) {
    try {
        return body(closure);
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::fault) {
            note_fault(error, code_of(error));
        } else if (code_of(error) == Code::not_supported) {
            log_failure(error, present_call.name);
        }
        return note(code_of(error), error.what());
    } catch (const std::bad_alloc& error) {
        return note(Code::out_of_memory, error.what());
    } catch (const std::exception& error) {
        log_failure({ErrorKind::unsupported, error.what()}, present_call.name);
        return note(Code::unknown, error.what());
    }
}

/// A cublasStatus_t.
int status_of_blas(Code code) {
    switch (code) {
        case Code::success: return 0;
        case Code::not_initialised: return 1;
        case Code::out_of_memory: return 3;
        case Code::invalid_value: return 7;
        case Code::not_supported: return 15;
        default: return 13;  // The execution failed.
    }
}

/// An nvmlReturn_t.
int status_of_management(Code code) {
    switch (code) {
        case Code::success: return 0;
        case Code::not_supported: return 3;
        case Code::not_found: return 6;
        default: return 2;  // An argument is invalid.
    }
}

}  // namespace

const Caller& caller() {
    return present_call;
}

int run_call(const Caller& call, Code (*body)(void*), void* closure) noexcept {
    const Caller outer = std::exchange(present_call, call);
    const Code code = outcome_of(body, closure);
    present_call = outer;
    if (call.library == Library::blas) {
        return status_of_blas(code);
    }
    return call.library == Library::management ? status_of_management(code) : static_cast<int>(code);
}

Code& last_error() {
    return latest_code;
}

const char* last_error_message() {
    return latest_message.data();
}

}  // namespace assay::libcuda
