// Functions that the host's compiler builds for the CPU and clang for AMD's GPUs. Both must give the same bits.
// They avoid what C++ leaves open.

#ifndef PORTABLE
#define PORTABLE inline
#endif

namespace portable {

using U32 = unsigned;
using U64 = unsigned long long;

template <typename To, typename From>
PORTABLE To bits_as(From value) {
    return __builtin_bit_cast(To, value);
}

PORTABLE U64 bits_of(double value) {
    return __builtin_isnan(value) != 0 ? 0 : bits_as<U64>(value);
}

PORTABLE U64 integers(U64 a, U64 b) {
    const auto x = static_cast<U32>(a);
    const auto y = static_cast<U32>(b >> 16) | 2;
    const U64 wide = a / (b | 1) + a % (b >> 20 | 1) + a * b + (a >> b % 64);
    const U32 bits = __builtin_popcountll(a) + __builtin_clz(y) + __builtin_ctz(y) + (x << y % 32 | x >> -y % 32);
    const U32 narrow = static_cast<U32>(static_cast<signed char>(x) * static_cast<short>(y)) + (x < y ? x : y);
    return wide ^
           (U64{x / y + bits} << 32 | (narrow + static_cast<U32>(static_cast<int>(x) % static_cast<int>(y & ~1U))));
}

PORTABLE U64 singles(U64 a, U64 b) {
    const auto x = bits_as<float>(static_cast<U32>(a >> 32));
    const auto y = bits_as<float>(static_cast<U32>(b >> 32));
    const U64 whole = __builtin_fabsf(x) < 1e18F ? static_cast<long long>(x) : 0;
    return bits_of(x / y) ^ bits_of(__builtin_fmaf(x, y, __builtin_floorf(y))) >> 7 ^
           bits_of(static_cast<float>(b)) >> 13 ^ whole;
}

PORTABLE U64 doubles(U64 a, U64 b) {
    const auto x = bits_as<double>(a);
    const auto y = bits_as<double>(b);
    return bits_of(x / y) ^ bits_of(__builtin_trunc(x) - y) >> 3 ^ bits_of(static_cast<float>(x)) >> 9 ^
           bits_of(static_cast<double>(b)) >> 1;
}

/// Lanes go apart, and index a local array.
PORTABLE U64 branches(U64 a, U64 b) {
    U32 counts[8] = {};
    for (U64 rest = a >> b % 64; rest != 0; rest /= 5) {
        if (rest % 7 == 3) {
            break;
        }
        counts[rest % 8] += rest % 3 == 0 ? 1 : static_cast<U32>(b);
    }
    return U64{counts[b % 8]} << 32 | counts[a % 8];
}

}  // namespace portable
