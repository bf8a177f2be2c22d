#pragma once

#include <vector>

#include "runtime/backend.hpp"

namespace assay::libcuda {

/// CUmemorytype
enum class MemoryType { host = 1, device, array, unified };

/// CUDA_MEMCPY3D. Every copy becomes one.
struct Copy {
    struct End {
        size_t x_bytes = 0;
        size_t y = 0;
        size_t z = 0;
        size_t level = 0;
        MemoryType type = MemoryType::unified;
        uint64_t host = 0;
        uint64_t device = 0;
        const void* array = nullptr;
        const void* reserved = nullptr;
        size_t pitch = 0;
        size_t rows_per_layer = 0;

        static End at(uint64_t address, MemoryType type, size_t pitch = 0) {
            return {.type = type, .host = address, .device = address, .pitch = pitch};
        }
        [[nodiscard]] uint64_t start() const { return type == MemoryType::host ? host : device; }
    };

    End from;
    End to;
    size_t row_bytes = 0;
    size_t rows = 1;
    size_t layers = 1;
};

/// CUDA_MEMSET_NODE_PARAMS
struct Fill {
    uint64_t to = 0;
    size_t pitch = 0;
    uint32_t value = 0;
    uint32_t element_bytes = 1;
    size_t columns = 0;
    size_t rows = 1;
};

/// These throw an Error for one that leaves its memory.
std::vector<Command> commands_of(const Copy& copy);
std::vector<Command> commands_of(const Fill& fill);

}  // namespace assay::libcuda
