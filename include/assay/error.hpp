#pragma once

#include <stdexcept>
#include <string>

namespace assay {

/// Why a request got no answer. The values are the command line's exit codes.
enum class ErrorKind {
    bad_input = 2,
    fault = 3,        ///< The kernel faulted or timed out.
    unsupported = 4,  ///< A device, tool or instruction is missing here.
    interrupted = 130,
};

/// The finer cause that a Runtime gives. The values are those of CUDA's cudaError_t, on every device.
enum class Status {
    unspecified = -1,
    invalid_value = 1,
    out_of_memory = 2,
    invalid_pitch = 12,
    no_device = 100,
    invalid_image = 200,
    no_code_for_device = 209,
    invalid_ptx = 218,
    invalid_handle = 400,
    illegal_state = 401,
    not_found = 500,
    illegal_address = 700,
    out_of_resources = 701,
    timeout = 702,
    assertion_failed = 710,
    already_pinned = 712,
    illegal_instruction = 715,
    misaligned_address = 716,
    launch_failure = 719,
    cooperative_grid_too_large = 720,
    capture_unsupported = 900,
    capture_invalidated = 901,
    capture_merge = 902,
    capture_unmatched = 903,
    capture_unjoined = 904,
    capture_isolation = 905,
    capture_implicit = 906,
    captured_event = 907,
    invalid_cluster_size = 912,
};

/// The one exception type that assay throws.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message, int module_line = 0, Status status = Status::unspecified)
        : std::runtime_error(message), kind_(kind), module_line_(module_line), status_(status) {}

    [[nodiscard]] ErrorKind kind() const { return kind_; }

    /// The line of the module that a device blames, from 1, or 0. A probe turns it into a place in the snippet.
    [[nodiscard]] int module_line() const { return module_line_; }

    [[nodiscard]] Status status() const { return status_; }

private:
    ErrorKind kind_;
    int module_line_;
    Status status_;
};

}  // namespace assay
