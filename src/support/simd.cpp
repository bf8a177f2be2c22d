#include "support/simd.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>

namespace assay {
namespace {

SimdLevel processor_level() {
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512cd")) {
        return SimdLevel::avx512;
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2")) {
        return SimdLevel::avx2;
    }
#endif
    return SimdLevel::portable;
}

SimdLevel requested_level() {
    const char* text = std::getenv("ASSAY_SIMD");
    const std::string_view name = text == nullptr ? "" : text;
    if (name == "portable") {
        return SimdLevel::portable;
    }
    return name == "avx2" ? SimdLevel::avx2 : SimdLevel::avx512;
}

std::atomic<SimdLevel> chosen_level = std::min(processor_level(), requested_level());

}  // namespace

SimdLevel simd_level() {
    return chosen_level.load(std::memory_order_relaxed);
}

void limit_simd_level(SimdLevel highest) {
    chosen_level = std::min(processor_level(), highest);
}

}  // namespace assay
