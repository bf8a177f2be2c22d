// Two instructions as an emulator might have them, for docs/guides/emulators.md. The second is wrong.

#include <stdint.h>

uint32_t emulate_popc(uint32_t a) {
    return (uint32_t)__builtin_popcount(a);
}

uint32_t emulate_shl(uint32_t a, uint32_t b) {
    return a << (b % 32);
}
