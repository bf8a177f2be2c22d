// PTX's shl.b32. A count of 32 or more gives 0 there, and is undefined in SPIR-V; masking it gives x86's answer.
in uint a, b;
out uint d;
d = b < 32u ? a << b : 0u;
