#pragma once

// What all the calls of the compatibility library share.

#include <map>
#include <mutex>

#include "assay/cuda/cuda_runtime_api.h"
#include "assay/runtime.hpp"
#include "support/fail.hpp"

namespace assay::cudart {

/// Opened on first use, and kept to the end of the process. Throws an Error after a kernel's fault.
const Runtime& runtime();

void throw_any_fault();

/// Notes the exception that is being handled as this thread's last error, and returns its code.
cudaError_t note_current_exception() noexcept;

/// Runs the body of a call. It may return a code, such as cudaErrorNotReady, that is no error to note.
template <typename Body>
cudaError_t call(const Body& body) noexcept {
    try {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return cudaSuccess;
        } else {
            return body();
        }
    } catch (...) {
        return note_current_exception();
    }
}

[[noreturn]] inline void refuse(cudaError_t code, const std::string& message) {
    throw Error(ErrorKind::bad_input, message, 0, static_cast<Status>(code));
}

/// What a pointer from the caller points to.
template <typename Value>
Value& given(Value* pointer) {
    if (pointer == nullptr) {
        bad_input("a pointer that must not be null is null");
    }
    return *pointer;
}

inline void require_flags(unsigned long long flags, unsigned long long known) {
    if ((flags & ~known) != 0) {
        bad_input("the flags {:#x} are not known here", flags & ~known);
    }
}

void require_device(int device);

/// Owns what the caller holds by address, so that one that is stale or made up is refused. Threads may share one.
template <typename Value>
class Handles {
public:
    static Handles& all() {
        static auto* const handles = new Handles;  // Never destroyed: static objects of the caller's may outlive it.
        return *handles;
    }

    /// `key` is the address that the caller gets; by default the value's own.
    Value* add(const std::shared_ptr<Value>& value, const void* key = nullptr) {
        const std::lock_guard lock(mutex_);
        return (values_[key == nullptr ? value.get() : key] = value).get();
    }

    std::shared_ptr<Value> find(const void* key, cudaError_t if_unknown = cudaErrorInvalidResourceHandle) {
        const std::lock_guard lock(mutex_);
        const auto found = values_.find(key);
        if (found == values_.end()) {
            refuse(if_unknown,
                   fmt::format("{} is not something that this call can take; it may have been released", key));
        }
        return found->second;
    }

    /// Releasing may wait for the device, so it happens outside the lock.
    void remove(const void* key, cudaError_t if_unknown = cudaErrorInvalidResourceHandle) {
        const std::shared_ptr<Value> last = find(key, if_unknown);
        const std::lock_guard lock(mutex_);
        values_.erase(key);
    }

private:
    std::mutex mutex_;
    std::map<const void*, std::shared_ptr<Value>> values_;
};

Stream stream_of(cudaStream_t stream);

}  // namespace assay::cudart
