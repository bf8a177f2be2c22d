// What PyTorch and Triton ask of NVML.

#include <array>
#include <map>

#include "cuda/calls/devices.hpp"
#include "cuda/calls/export.hpp"
#include "cuda/state/card.hpp"
#include "cuda/state/memory.hpp"

namespace assay::libcuda {
namespace {

/// Only its address matters. None of these calls opens the device, so a program may fork after them.
constexpr char only_card = 0;

void require_card(const char* handle) {
    if (handle != &only_card) {
        bad_input("the handle is not the device's");
    }
}

void find_card(bool is_there, const char** handle) {
    if (!is_there) {
        refuse(Code::not_found, "there is no such device");
    }
    given(handle) = &only_card;
}

void find_card_by_index(unsigned index, const char** handle) {
    if (index != 0) {
        bad_input("the only device is number 0");
    }
    find_card(true, handle);
}

template <unsigned value>
void get_constant(const char* handle, unsigned* place) {
    require_card(handle);
    given(place) = value;
}

void get_card_name(const char* handle, char* text, unsigned bytes) {
    require_card(handle);
    put_text(text, bytes, card::name);
}

void get_card_uuid(const char* handle, char* text, unsigned bytes) {
    require_card(handle);
    put_text(text, bytes, card::uuid_as_text());
}

void get_card_capability(const char* handle, unsigned* major, unsigned* minor) {
    get_constant<9>(handle, major);
    get_constant<0>(handle, minor);
}

/// nvmlMemory_t
struct MemoryFigures {
    uint64_t total = 0;
    uint64_t free = 0;
    uint64_t used = 0;
};

void get_card_memory(const char* handle, MemoryFigures* figures) {
    require_card(handle);
    const MemoryUse use = memory_use();
    given(figures) = {use.total_bytes, use.free_bytes, use.total_bytes - use.free_bytes};
}

void get_clock(const char* handle, int which, unsigned* megahertz) {
    constexpr int of_memory = 2;
    constexpr int clock_attribute = 13;
    constexpr int memory_clock_attribute = 36;
    require_card(handle);
    given(megahertz) = card::attribute(which == of_memory ? memory_clock_attribute : clock_attribute) / 1000;
}

void get_utilisation(const char* handle, std::array<unsigned, 2>* rates) {
    require_card(handle);
    given(rates) = {};
}

const char* words_of_management(int status) {
    static const std::map<int, const char*> words = {
        {0, "Success"}, {2, "Invalid Argument"}, {3, "Not Supported"}, {6, "Not Found"}};
    return words.contains(status) ? words.at(status) : "Unknown Error";
}

}  // namespace

#define ASSAY_MANAGEMENT(name, ...) ASSAY_CALL(management, name, __VA_ARGS__)

/// For one whose second version takes the same.
#define ASSAY_BOTH_VERSIONS(name, ...)   \
    ASSAY_MANAGEMENT(name, __VA_ARGS__); \
    ASSAY_MANAGEMENT(name##_v2, body_of_##name)

ASSAY_BOTH_VERSIONS(nvmlInit, [] {});
ASSAY_MANAGEMENT(nvmlInitWithFlags, [] {});
ASSAY_MANAGEMENT(nvmlShutdown, [] {});
ASSAY_AS_IT_IS(nvmlErrorString, words_of_management);
ASSAY_MANAGEMENT(nvmlSystemGetDriverVersion,
                 [](char* text, unsigned bytes) { put_text(text, bytes, card::driver_version); });
ASSAY_BOTH_VERSIONS(nvmlSystemGetCudaDriverVersion, [](int* version) { given(version) = card::cuda_version; });
ASSAY_BOTH_VERSIONS(nvmlDeviceGetCount, [](unsigned* count) { given(count) = 1; });
ASSAY_BOTH_VERSIONS(nvmlDeviceGetHandleByIndex, find_card_by_index);
ASSAY_BOTH_VERSIONS(nvmlDeviceGetHandleByPciBusId,
                    [](const char* id, const char** handle) { find_card(card::is_at(&given(id)), handle); });
ASSAY_MANAGEMENT(nvmlDeviceGetHandleByUUID,
                 [](const char* id, const char** handle) { find_card(&given(id) == card::uuid_as_text(), handle); });
ASSAY_MANAGEMENT(nvmlDeviceGetIndex, get_constant<0>);
ASSAY_MANAGEMENT(nvmlDeviceGetName, get_card_name);
ASSAY_MANAGEMENT(nvmlDeviceGetUUID, get_card_uuid);
ASSAY_MANAGEMENT(nvmlDeviceGetCudaComputeCapability, get_card_capability);
ASSAY_MANAGEMENT(nvmlDeviceGetMemoryInfo, get_card_memory);
ASSAY_MANAGEMENT(nvmlDeviceGetClockInfo, get_clock);
ASSAY_MANAGEMENT(nvmlDeviceGetMaxClockInfo, get_clock);

// There is no chip to be busy, warm or powered, no process on it, and no fabric around it.
ASSAY_MANAGEMENT(nvmlDeviceGetUtilizationRates, get_utilisation);
ASSAY_MANAGEMENT(nvmlDeviceGetTemperature,
                 [](const char* handle, int, unsigned* degrees) { get_constant<0>(handle, degrees); });
ASSAY_MANAGEMENT(nvmlDeviceGetPowerUsage, get_constant<0>);
ASSAY_BOTH_VERSIONS(nvmlDeviceGetComputeRunningProcesses, get_constant<0>);
ASSAY_MANAGEMENT(nvmlDeviceGetComputeRunningProcesses_v3, get_constant<0>);
ASSAY_MANAGEMENT(nvmlDeviceGetGpuFabricInfoV, [] { return Code::not_supported; });

}  // namespace assay::libcuda
