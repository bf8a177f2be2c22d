// The yardstick for the model: a scalar loop over the C library's exp2f, on one core.

#include <bit>
#include <cmath>
#include <cstdint>

#include "measure.hpp"

int main() {
    // From 2^-16 to 2^7, where every call takes the library's main path; its overflow and underflow paths are slower.
    constexpr uint32_t first = 0x37800000;
    constexpr uint32_t end = 0x43000000;
    volatile uint32_t sink = 0;
    measure("seconds", 5, [&](int) {
        uint32_t sum = 0;
        for (uint32_t bits = first; bits < end; ++bits) {
            sum += std::bit_cast<uint32_t>(exp2f(std::bit_cast<float>(bits)));
        }
        sink = sum;
    });
    std::printf("evaluations %u\n", end - first);
}
