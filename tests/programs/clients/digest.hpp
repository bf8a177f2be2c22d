#pragma once

#include <cstdint>
#include <cstdio>

/// Prints the FNV-1a hash of the bytes.
inline void show_digest(const char* name, const void* start, size_t bytes) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t index = 0; index < bytes; ++index) {
        hash = (hash ^ static_cast<const uint8_t*>(start)[index]) * 0x100000001b3;
    }
    std::printf("%s %016llx\n", name, static_cast<unsigned long long>(hash));
}
