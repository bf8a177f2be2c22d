// cudaDeviceProp, which has one layout in CUDA 13, one in 12, and one in assay's own header.

#include <cstring>

#include "assay/cuda/cuda_runtime_api.h"
#include "cuda/calls/devices.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/memory.hpp"
#include "runtime/launch.hpp"
#include "support/bits.hpp"

namespace assay::libcuda {
namespace {

enum class Field : uint8_t { number, size, number_of_12, number_of_13 };

struct Property {
    int attribute = 0;
    Field field = Field::number;
};

// The members of cudaDeviceProp after totalGlobalMem, each by the CUdevice_attribute that it has.
// clang-format off
constexpr Property members[] = {
    {8, Field::size}, {12}, {10}, {11, Field::size}, {1}, {2}, {3}, {4}, {5}, {6}, {7}, {13, Field::number_of_12}, {9, Field::size}, {75}, {76},
    {14, Field::size}, {51, Field::size}, {15, Field::number_of_12}, {16}, {17, Field::number_of_12}, {18}, {19}, {20, Field::number_of_12},
    // Textures
    {21}, {77}, {69, Field::number_of_12}, {22}, {23}, {73}, {74}, {70}, {71}, {72}, {45}, {46}, {24}, {25}, {26}, {47}, {48},
    {49}, {52}, {42}, {43}, {27}, {28}, {29}, {53}, {54},
    // Surfaces
    {55}, {56}, {57}, {58}, {59}, {60}, {61}, {62}, {63}, {64}, {65}, {66}, {67}, {68}, {30, Field::size},
    // From concurrentKernels on
    {31}, {32}, {33}, {34}, {50}, {35}, {40}, {41}, {36, Field::number_of_12}, {37}, {38}, {108}, {39}, {78}, {79}, {80},
    {81, Field::size}, {82}, {83}, {84}, {85}, {86}, {87, Field::number_of_12}, {88}, {89}, {90}, {91}, {95}, {96, Field::number_of_12},
    {97, Field::size}, {100}, {101}, {106}, {109}, {111, Field::size}, {99}, {112}, {113}, {114}, {115}, {116}, {117}, {118}, {119},
    {121}, {125}, {120}, {129}, {130, Field::number_of_13}, {131, Field::number_of_13}, {133, Field::number_of_13}, {134, Field::number_of_13},
    {139, Field::number_of_13}, {140, Field::number_of_13}, {143, Field::number_of_13}};
// clang-format on

struct Identity {
    char name[256];
    char uuid[16];
    char windows_ids[12];
    size_t total_bytes;
};

template <int release>
void get_properties(std::byte* properties, int number) {
    constexpr size_t bytes = release == 12 ? 1032 : 1008;
    require_device(number);
    std::memset(&given(properties), 0, bytes);
    Identity identity{.total_bytes = card::total_bytes};
    card::name.copy(identity.name, sizeof identity.name);
    card::uuid.copy(identity.uuid, sizeof identity.uuid);
    store(properties, identity);
    size_t offset = sizeof identity;
    for (const auto [attribute, field] : members) {
        if (field == Field::size) {
            offset = round_up(offset, sizeof(size_t));
            store<size_t>(properties + offset, card::attribute(attribute));
            offset += sizeof(size_t);
        } else if (field != (release == 12 ? Field::number_of_13 : Field::number_of_12)) {
            store(properties + offset, card::attribute(attribute));
            offset += sizeof(int);
        }
    }
}

void get_properties_of_own_header(cudaDeviceProp* properties, int number) {
    require_device(number);
    const DeviceProperties own = device().backend->properties();
    given(properties) = {.totalGlobalMem = memory_use().total_bytes,
                         .totalConstMem = size_t{64} << 10,
                         .sharedMemPerBlock = usual_shared_bytes,
                         .sharedMemPerBlockOptin = static_cast<size_t>(own.most_shared_bytes),
                         .major = own.major,
                         .minor = own.minor,
                         .multiProcessorCount = own.multiprocessors,
                         .warpSize = own.warp_size,
                         .clockRate = own.clock_khz,
                         .maxThreadsPerBlock = largest_group,
                         .maxThreadsDim = {largest_group, largest_group, deepest_group},
                         .maxGridSize = {largest_grid.x, largest_grid.y, largest_grid.z},
                         .integrated = own.is_integrated ? 1 : 0,
                         .canMapHostMemory = 1,
                         .unifiedAddressing = 1,
                         .concurrentKernels = 1};
    put_text(properties->name, sizeof properties->name, device_name());
}

}  // namespace

ASSAY_RUNTIME(cudaGetDeviceProperties, get_properties<13>);
ASSAY_RUNTIME(cudaGetDeviceProperties_v2, get_properties<12>);
ASSAY_RUNTIME(cudaGetDeviceProperties_in_12, get_properties<12>);
ASSAY_RUNTIME(cudaGetDeviceProperties_in_own_header, get_properties_of_own_header);

}  // namespace assay::libcuda
