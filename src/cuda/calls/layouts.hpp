#pragma once

// Structures of CUDA's that several files' calls take.

#include <cstddef>
#include <cstdint>

namespace assay::libcuda {

/// CUmemLocation
struct Location {
    static constexpr int on_device = 1;

    int type = 0;
    int id = 0;
};

/// CUmemAccessDesc
struct Access {
    enum Flags { none = 0, read = 1, read_and_write = 3 };

    Location place;
    int flags = none;
};

/// How CUmemAllocationProp and CUmemPoolProps both start.
struct MemoryProperties {
    static constexpr int pinned = 1;

    int type = 0;
    int handle_types = 0;
    Location place;
};

/// cudaPitchedPtr
struct PitchedPointer {
    uint64_t address = 0;
    size_t pitch = 0;
    size_t row_bytes = 0;
    size_t rows = 0;
};

/// cudaExtent, or cudaPos.
struct BoxSize {
    size_t row_bytes = 0;
    size_t rows = 0;
    size_t layers = 0;
};

}  // namespace assay::libcuda
