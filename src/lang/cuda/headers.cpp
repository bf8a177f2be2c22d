#include "lang/cuda/headers.hpp"

#include <vector>

namespace assay::cuda {
namespace {

constexpr const char* integers = R"(#pragma once
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long int64_t; typedef long intptr_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long uint64_t; typedef unsigned long uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t; using ::size_t;
}
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807L
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295U
#define UINT64_MAX 18446744073709551615UL
)";

// NVRTC declares the functions itself.
constexpr const char* mathematics = R"(#pragma once
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
namespace std {
using ::abs; using ::acos; using ::acosh; using ::asin; using ::asinh; using ::atan; using ::atan2; using ::atanh;
using ::cbrt; using ::ceil; using ::copysign; using ::cos; using ::cosh; using ::erf; using ::erfc; using ::exp;
using ::exp2; using ::expm1; using ::fabs; using ::floor; using ::fma; using ::fmax; using ::fmin; using ::fmod;
using ::frexp; using ::hypot; using ::isfinite; using ::isinf; using ::isnan; using ::ldexp; using ::lgamma; using ::log;
using ::log10; using ::log1p; using ::log2; using ::nearbyint; using ::pow; using ::rint; using ::round; using ::signbit;
using ::sin; using ::sinh; using ::sqrt; using ::tan; using ::tanh; using ::tgamma; using ::trunc;
}
)";

constexpr const char* limits = R"(#pragma once
#include <cuda/std/cfloat>
#include <cuda/std/climits>
)";

std::vector<StandInHeader> make_headers() {
    std::vector<StandInHeader> headers = {
        {"stdint.h", integers},
        {"cstdint", "#include <stdint.h>"},
        {"math.h", mathematics},
        {"cmath", "#include <math.h>"},
        {"float.h", limits},
        {"cfloat", limits},
        {"limits.h", limits},
        {"climits", limits},
        {"limits", "#include <cuda/std/limits>\nnamespace std { using cuda::std::numeric_limits; }"}};
    // What device code uses of these is built in, and the rest serves `main`.
    for (const char* name : {"assert.h", "cassert",   "stddef.h", "cstddef",        "stdio.h",
                             "cstdio",   "stdlib.h",  "cstdlib",  "string.h",       "cstring",
                             "time.h",   "algorithm", "chrono",   "iostream",       "random",
                             "string",   "vector",    "cuda.h",   "cuda_runtime.h", "device_launch_parameters.h"}) {
        headers.push_back({name, ""});
    }
    return headers;
}

}  // namespace

std::span<const StandInHeader> stand_in_headers() {
    static const std::vector<StandInHeader> headers = make_headers();
    return headers;
}

}  // namespace assay::cuda
