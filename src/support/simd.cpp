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

}  // namespace

std::atomic<SimdLevel> simd_detail::chosen_level = std::min(processor_level(), requested_level());

void limit_simd_level(SimdLevel highest) {
    simd_detail::chosen_level = std::min(processor_level(), highest);
}

}  // namespace assay
