#pragma once

// The entry points of NVRTC that assay uses. A test holds them to nvrtc.h where that is present.

#include <string>
#include <vector>

struct _nvrtcProgram;  // NOLINT(bugprone-reserved-identifier)

namespace assay::cuda {

// clang-format off
#define ASSAY_NVRTC_ENTRY_POINTS(X) \
    X(nvrtcVersion, int*, int*) \
    X(nvrtcCreateProgram, _nvrtcProgram**, const char*, const char*, int, const char* const*, const char* const*) \
    X(nvrtcDestroyProgram, _nvrtcProgram**) \
    X(nvrtcAddNameExpression, _nvrtcProgram*, const char*) \
    X(nvrtcCompileProgram, _nvrtcProgram*, int, const char* const*) \
    X(nvrtcGetLoweredName, _nvrtcProgram*, const char*, const char**) \
    X(nvrtcGetProgramLogSize, _nvrtcProgram*, size_t*) \
    X(nvrtcGetProgramLog, _nvrtcProgram*, char*) \
    X(nvrtcGetPTXSize, _nvrtcProgram*, size_t*) \
    X(nvrtcGetPTX, _nvrtcProgram*, char*) \
    X(nvrtcGetCUBINSize, _nvrtcProgram*, size_t*) \
    X(nvrtcGetCUBIN, _nvrtcProgram*, char*)
// clang-format on

struct Nvrtc {
#define ASSAY_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;  // NOLINT(bugprone-macro-parentheses)
    ASSAY_NVRTC_ENTRY_POINTS(ASSAY_DECLARE)
#undef ASSAY_DECLARE

    /// Differs between any two installations.
    std::string identity;

    std::vector<std::string> include_folders;  ///< Those beside it, and then the toolkit's.

    /// Loads it on first use. Throws an Error where there is none.
    static const Nvrtc& get();
};

}  // namespace assay::cuda
