#include "cuda/calls/devices.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "cuda/calls/export.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/device.hpp"
#include "cuda/state/emulation.hpp"
#include "cuda/state/memory.hpp"
#include "runtime/launch.hpp"
#include "support/text.hpp"

namespace assay::libcuda {
namespace {

constexpr int runtime_version_of_12 = 12090;
constexpr unsigned map_host_flag = 8;

int attribute_of_any_device(int number) {
    const DeviceProperties own = device().backend->properties();
    const std::map<int, int> known = {{1, largest_group},
                                      {8, usual_shared_bytes},
                                      {10, own.warp_size},
                                      {13, own.clock_khz},
                                      {16, own.multiprocessors},
                                      {18, own.is_integrated ? 1 : 0},
                                      {19, 1},  // It can map the host's memory.
                                      {41, 1},  // Addresses are unified.
                                      {75, own.major},
                                      {76, own.minor},
                                      {97, own.most_shared_bytes}};
    if (!known.contains(number)) {
        bad_input("attribute {} is not known here", number);
    }
    return known.at(number);
}

void start_driver(unsigned flags) {
    require_flags(flags, 0);
    open_device();
}

void count_devices(int* count) {
    given(count) = 0;
    device();
    *count = 1;
}

void get_device(int* found, int ordinal) {
    require_device(ordinal);
    given(found) = 0;
}

void get_device_attribute(int* value, int attribute, int number) {
    require_device(number);
    given(value) = device_attribute(attribute);
}

void get_device_name(char* name, int bytes, int number) {
    require_device(number);
    put_text(name, std::max(bytes, 0), device_name());
}

void get_uuid(char* uuid, int number) {
    require_device(number);
    card::uuid.copy(&given(uuid), card::uuid.size());
}

void get_total_memory(size_t* bytes, int number) {
    require_device(number);
    given(bytes) = memory_use().total_bytes;
}

void get_capability(int* major, int* minor, int number) {
    require_device(number);
    given(major) = device().backend->properties().major;
    given(minor) = device().backend->properties().minor;
}

void get_bus_id(char* text, int bytes, int number) {
    require_device(number);
    put_text(text, std::max(bytes, 0), card::bus_id);
}

void find_by_bus_id(int* found, const char* text) {
    get_device(found, card::is_at(&given(text)) ? 0 : -1);
}

void set_device(int number) {
    require_device(number);
    set_current_context(&primary_context());
    context_despite_faults();
}

void set_device_flags(unsigned flags) {
    constexpr unsigned all_flags = 0xff;
    require_flags(flags, all_flags);
    context_despite_faults().flags = flags & ~map_host_flag;
}

void start_device(int number, unsigned device_flags, unsigned has_flags) {
    require_device(number);
    primary_context().activate();
    primary_context().flags = has_flags != 0 ? device_flags : primary_context().flags;
}

void can_reach_peer(int* can, int number, int peer) {
    require_device(number);
    require_device(peer);
    given(can) = 0;
}

void enable_peer(int peer) {
    require_device(peer);
    refuse(Code::no_peer_access, "there is only one device, which is not its own peer");
}

void disable_peer(int peer) {
    require_device(peer);
    refuse(Code::peer_access_not_enabled, "there is only one device, which is not its own peer");
}

void get_version(int* version) {
    given(version) = card::cuda_version;
}

}  // namespace

int device_attribute(int number) {
    return is_emulated ? card::attribute(number) : attribute_of_any_device(number);
}

std::string device_name() {
    return is_emulated ? std::string(card::name) : device().backend->info().name;
}

void put_text(char* buffer, size_t bytes, std::string_view text) {
    if (bytes == 0) {
        bad_input("the buffer has no room for a text");
    }
    buffer[text.copy(&given(buffer), bytes - 1)] = '\0';
}

ASSAY_DRIVER(cuInit, start_driver);
ASSAY_BOTH(cuDriverGetVersion, cudaDriverGetVersion, get_version);
ASSAY_RUNTIME(cudaRuntimeGetVersion, get_version);
ASSAY_RUNTIME(cudaRuntimeGetVersion_in_12, [](int* version) { given(version) = runtime_version_of_12; });
ASSAY_BOTH(cuDeviceGetCount, cudaGetDeviceCount, count_devices);
ASSAY_DRIVER(cuDeviceGet, get_device);
ASSAY_RUNTIME(cudaGetDevice, [](int* found) { get_device(found, 0); });
ASSAY_RUNTIME(cudaChooseDevice, body_of_cudaGetDevice);
ASSAY_RUNTIME(cudaSetDevice, set_device);
ASSAY_RUNTIME(cudaInitDevice, start_device);
ASSAY_RUNTIME(cudaSetValidDevices,
              [](const int* numbers, int count) { std::ranges::for_each(given(numbers, count), require_device); });
ASSAY_RUNTIME(cudaSetDeviceFlags, set_device_flags);
ASSAY_RUNTIME(cudaGetDeviceFlags,
              [](unsigned* flags) { given(flags) = context_despite_faults().flags | map_host_flag; });
ASSAY_BOTH(cuDeviceGetAttribute, cudaDeviceGetAttribute, get_device_attribute);
ASSAY_DRIVER(cuDeviceGetName, get_device_name);
ASSAY_DRIVER(cuDeviceGetUuid, get_uuid);
ASSAY_DRIVER(cuDeviceGetUuid_v2, get_uuid);
ASSAY_DRIVER(cuDeviceTotalMem_v2, get_total_memory);
ASSAY_DRIVER(cuDeviceComputeCapability, get_capability);
ASSAY_BOTH(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId, get_bus_id);
ASSAY_BOTH(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId, find_by_bus_id);
ASSAY_BOTH(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer, can_reach_peer);
ASSAY_RUNTIME(cudaDeviceEnablePeerAccess, enable_peer);
ASSAY_RUNTIME(cudaDeviceDisablePeerAccess, disable_peer);

// With no profiler attached, these do nothing on a GPU either.
ASSAY_BOTH(cuProfilerStart, cudaProfilerStart, [] { context(); });
ASSAY_BOTH(cuProfilerStop, cudaProfilerStop, [] { context(); });

}  // namespace assay::libcuda
