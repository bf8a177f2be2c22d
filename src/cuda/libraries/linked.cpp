// Makes libassay_cudart.so of cuda/calls and a front.

#include "cuda/state/emulation.hpp"

const bool assay::libcuda::is_emulated = false;
