// AMD's v_cvt_pkrtz_f16_f32 cuts toward zero, and so never overflows. packHalf2x16 rounds as the driver likes.
in uint a, b;
out uint d;

uint cut_to_half(uint bits) {
    const uint sign = bits >> 31 << 15;
    const uint magnitude = bits << 1 >> 1;
    const int exponent = int(magnitude >> 23) - 127;
    const uint significand = bitfieldInsert(magnitude, 1u, 23, 9);
    if (exponent == 128) return sign | (magnitude == 0x7f800000u ? 0x7c00u : 0x7e00u);
    if (exponent > 15) return sign | 0x7bffu;
    if (exponent >= -14) return sign | (uint(exponent + 14) << 10) + (significand >> 13);
    return sign | significand >> min(-1 - exponent, 31);
}

d = cut_to_half(a) | cut_to_half(b) << 16;
