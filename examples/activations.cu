// A math library's own functions, for docs/guides/compilers.md.

__device__ float fast_tanh(float x) {
    const float e = __expf(2 * fminf(x, 10));
    return (e - 1) / (e + 1);
}

__device__ float library_tanh(float x) {
    return tanhf(x);
}

__device__ float sigmoid(float x) {
    return 1 / (1 + expf(-x));
}
