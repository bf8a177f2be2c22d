#pragma once

// The many ways in which a call or a node states a copy.

#include "cuda/calls/layouts.hpp"
#include "cuda/state/transfers.hpp"

namespace assay::libcuda {

/// cudaMemcpyKind
enum class CopyKind : unsigned { host_to_host, host_to_device, device_to_host, device_to_device, inferred };

/// CUDA_MEMCPY2D
struct FlatCopy {
    struct End {
        size_t x_bytes = 0;
        size_t y = 0;
        MemoryType type = MemoryType::unified;
        uint64_t host = 0;
        uint64_t device = 0;
        const void* array = nullptr;
        size_t pitch = 0;
    };

    End from;
    End to;
    size_t row_bytes = 0;
    size_t rows = 0;
};

/// cudaMemcpy3DParms
struct BoxCopy {
    struct End {
        const void* array = nullptr;
        BoxSize corner;
        PitchedPointer memory;
    };

    End from;
    End to;
    BoxSize size;
    CopyKind kind = CopyKind::inferred;
};

Copy copy_of_bytes(uint64_t to, uint64_t from, size_t bytes, CopyKind kind);
Copy copy_of_rows(uint64_t to, size_t to_pitch, uint64_t from, size_t from_pitch, size_t row_bytes, size_t rows,
                  CopyKind kind);
Copy copy_to_symbol(const void* symbol, uint64_t from, size_t bytes, size_t offset, CopyKind kind);
Copy copy_from_symbol(uint64_t to, const void* symbol, size_t bytes, size_t offset, CopyKind kind);
Copy copy_of_flat(const FlatCopy* copy);
Copy copy_of_box(const BoxCopy* copy);
Copy copy_as_given(const Copy* copy);

BoxCopy as_box(const Copy& copy);

}  // namespace assay::libcuda
