// Makes libassay_cuda.so of cuda/calls and cuda/blas.

#include "cuda/state/emulation.hpp"

const bool assay::libcuda::is_emulated = true;

// Kernels may still run while the program ends, so this library's statics are never destroyed.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/, void* /*library*/) {
    return 0;
}
