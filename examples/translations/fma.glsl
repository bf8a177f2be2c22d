// A fused multiply-add, for finite normal numbers. GLSL's fma may round twice. So does a plain sum in double, unless
// it is rounded to odd first.
in float a, b, c;
out float d;

const double product = double(a) * double(b);
const double sum = product + double(c);
const double part_of_c = sum - product;
const double lost = (product - (sum - part_of_c)) + (double(c) - part_of_c);
int64_t bits = doubleBitsToInt64(sum);
if (lost != 0 && (bits & 1) == 0) bits += (lost > 0) == (sum > 0) ? 1 : -1;
d = float(int64BitsToDouble(bits));
