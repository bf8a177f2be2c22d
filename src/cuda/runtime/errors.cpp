#include <algorithm>
#include <atomic>
#include <utility>

#include "cuda/runtime/calls.hpp"

namespace assay::cudart {
namespace {

struct ErrorWords {
    cudaError_t code;
    const char* name;
    const char* text;
};

#define ASSAY_ERROR(code, text) \
    { code, #code, text }
constexpr ErrorWords error_words[] = {
    ASSAY_ERROR(cudaSuccess, "no error"),
    ASSAY_ERROR(cudaErrorInvalidValue, "invalid argument"),
    ASSAY_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    ASSAY_ERROR(cudaErrorInitializationError, "the runtime did not start"),
    ASSAY_ERROR(cudaErrorInvalidConfiguration, "invalid launch shape"),
    ASSAY_ERROR(cudaErrorInvalidPitchValue, "invalid pitch"),
    ASSAY_ERROR(cudaErrorInvalidSymbol, "invalid symbol"),
    ASSAY_ERROR(cudaErrorInvalidMemcpyDirection, "invalid kind of copy"),
    ASSAY_ERROR(cudaErrorInsufficientDriver, "the driver is too old"),
    ASSAY_ERROR(cudaErrorInvalidDeviceFunction, "not a kernel of a loaded library"),
    ASSAY_ERROR(cudaErrorNoDevice, "the device is not available"),
    ASSAY_ERROR(cudaErrorInvalidDevice, "no device has that number"),
    ASSAY_ERROR(cudaErrorInvalidKernelImage, "invalid cubin"),
    ASSAY_ERROR(cudaErrorNoKernelImageForDevice, "the code is not for this device"),
    ASSAY_ERROR(cudaErrorPeerAccessUnsupported, "the devices cannot reach each other"),
    ASSAY_ERROR(cudaErrorInvalidPtx, "the PTX does not compile"),
    ASSAY_ERROR(cudaErrorInvalidResourceHandle, "invalid handle"),
    ASSAY_ERROR(cudaErrorIllegalState, "not allowed in this state"),
    ASSAY_ERROR(cudaErrorSymbolNotFound, "nothing has that name"),
    ASSAY_ERROR(cudaErrorNotReady, "not done yet"),
    ASSAY_ERROR(cudaErrorIllegalAddress, "a kernel used an address outside its memory"),
    ASSAY_ERROR(cudaErrorLaunchOutOfResources, "too many registers for the launch"),
    ASSAY_ERROR(cudaErrorLaunchTimeout, "a kernel timed out"),
    ASSAY_ERROR(cudaErrorPeerAccessAlreadyEnabled, "peer access is on already"),
    ASSAY_ERROR(cudaErrorPeerAccessNotEnabled, "peer access is not on"),
    ASSAY_ERROR(cudaErrorAssert, "a kernel failed an assertion"),
    ASSAY_ERROR(cudaErrorHostMemoryAlreadyRegistered, "the memory is registered already"),
    ASSAY_ERROR(cudaErrorHostMemoryNotRegistered, "the memory is not registered"),
    ASSAY_ERROR(cudaErrorIllegalInstruction, "a kernel reached an illegal instruction"),
    ASSAY_ERROR(cudaErrorMisalignedAddress, "a kernel used a misaligned address"),
    ASSAY_ERROR(cudaErrorLaunchFailure, "a kernel faulted or trapped"),
    ASSAY_ERROR(cudaErrorNotSupported, "not supported on this device"),
    ASSAY_ERROR(cudaErrorStreamCaptureUnsupported, "not allowed during a capture"),
    ASSAY_ERROR(cudaErrorStreamCaptureInvalidated, "an earlier error invalidated the capture"),
    ASSAY_ERROR(cudaErrorStreamCaptureMerge, "two captures would merge"),
    ASSAY_ERROR(cudaErrorStreamCaptureUnmatched, "another stream began the capture"),
    ASSAY_ERROR(cudaErrorStreamCaptureUnjoined, "the capture has work that was not joined"),
    ASSAY_ERROR(cudaErrorStreamCaptureIsolation, "a dependency would cross the edge of a capture"),
    ASSAY_ERROR(cudaErrorStreamCaptureImplicit, "the default stream would depend on a capture"),
    ASSAY_ERROR(cudaErrorCapturedEvent, "the event is in a capture"),
    ASSAY_ERROR(cudaErrorInvalidClusterSize, "invalid size of a cluster"),
    ASSAY_ERROR(cudaErrorUnknown, "unknown error"),
};

const ErrorWords& words_of(cudaError_t code) {
    static constexpr ErrorWords unlisted{cudaErrorUnknown, "unrecognized error code", "unrecognized error code"};
    const auto* found = std::ranges::find(error_words, code, &ErrorWords::code);
    return found == std::end(error_words) ? unlisted : *found;
}

thread_local cudaError_t last_error = cudaSuccess;
thread_local std::string last_message;
std::atomic<cudaError_t> first_fault = cudaSuccess;

cudaError_t code_of(const Error& error) {
    if (error.status() != Status::unspecified) {
        return static_cast<cudaError_t>(error.status());
    }
    if (error.kind() == ErrorKind::unsupported) {
        return cudaErrorNotSupported;
    }
    return error.kind() == ErrorKind::bad_input ? cudaErrorInvalidValue : cudaErrorLaunchFailure;
}

}  // namespace

void throw_any_fault() {
    if (first_fault != cudaSuccess) {
        refuse(first_fault, "a kernel faulted earlier, and the device cannot be used again by this process");
    }
}

cudaError_t note_current_exception() noexcept {
    try {
        throw;
    } catch (const Error& error) {
        last_error = code_of(error);
        last_message = error.what();
        if (error.kind() == ErrorKind::fault) {
            first_fault = last_error;
        }
    } catch (const std::exception& error) {
        last_error =
            dynamic_cast<const std::bad_alloc*>(&error) == nullptr ? cudaErrorUnknown : cudaErrorMemoryAllocation;
        last_message = error.what();
    }
    return last_error;
}

}  // namespace assay::cudart

using namespace assay::cudart;

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
    return last_error;
}

const char* cudaGetErrorName(cudaError_t error) {
    return words_of(error).name;
}

const char* cudaGetErrorString(cudaError_t error) {
    return words_of(error).text;
}

const char* assayGetLastErrorMessage() {
    return last_message.c_str();
}
