// The functions of bench/host.py. As a program, it calls one on all 2^32 inputs on every core.

#include <math.h>
#include <stdint.h>

uint32_t cheap(uint32_t a) {
    return ~a;
}

float costly(float a) {
    return exp2f(a);
}

#ifdef _OPENMP
#include <string.h>

enum { chunk = 8192 };

int main(int argc, char** argv) {
    const int is_cheap = argc > 1 && strcmp(argv[1], "cheap") == 0;
#pragma omp parallel for schedule(dynamic, 128)
    for (uint64_t first = 0; first < 1ULL << 32; first += chunk) {
        union Word {
            uint32_t bits;
            float value;
        } results[chunk];
        for (uint32_t row = 0; row < chunk; ++row) {
            const union Word input = {first + row};
            results[row] = is_cheap ? (union Word){cheap(input.bits)} : (union Word){.value = costly(input.value)};
        }
        __asm__ volatile("" : : "r"(results) : "memory");
    }
}
#endif
