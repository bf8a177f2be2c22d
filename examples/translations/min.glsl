// PTX's min.f32: a number wins over a NaN, and -0 is below +0. GLSL's min leaves both open.
in uint a, b;
out uint d;

bool is_nan(uint bits) { return bits << 1 > 0xff000000u; }
int rank(uint bits) { return int(bits) < 0 ? int(bits ^ 0x7fffffffu) : int(bits); }

d = is_nan(a) ? b : (is_nan(b) || rank(a) < rank(b) ? a : b);
