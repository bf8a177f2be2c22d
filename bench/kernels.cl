// Kernels of different kinds, for CUDA and OpenCL alike. Each has groups of 256 threads, and a thread for each result.

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define THREAD ((int)threadIdx.x)
#define GROUP ((int)blockIdx.x)
#define BARRIER __syncthreads()
#define COUNT(counter) atomicAdd(counter, 1)
#else
#define KERNEL kernel void
#define GLOBAL global
#define SHARED local
#define THREAD ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT(counter) atomic_inc(counter)
#endif

#define INDEX (GROUP * 256 + THREAD)
#define PARAMETERS GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *out, int n

/// Of n x n matrices, in tiles of 16 x 16.
KERNEL product(PARAMETERS) {
    SHARED float left[16][16];
    SHARED float right[16][16];
    const int x = THREAD % 16;
    const int y = THREAD / 16;
    const int row = GROUP / (n / 16) * 16 + y;
    const int column = GROUP % (n / 16) * 16 + x;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        BARRIER;
        for (int k = 0; k < 16; ++k) {
            sum += left[y][k] * right[k][x];
        }
        BARRIER;
    }
    out[row * n + column] = sum;
}

/// The pull of n bodies in a plane.
KERNEL bodies(PARAMETERS) {
    const float x = a[INDEX];
    const float y = b[INDEX];
    float pull = 0;
    for (int other = 0; other < n; ++other) {
        const float across = a[other] - x;
        const float up = b[other] - y;
        const float inverse = rsqrt(across * across + up * up + 0.01F);
        pull += inverse * inverse * inverse;
    }
    out[INDEX] = pull;
}

KERNEL softmax(PARAMETERS) {
    SHARED float partial[256];
    const float power = exp(a[INDEX]);
    partial[THREAD] = power;
    BARRIER;
    for (int width = 128; width > 0; width /= 2) {
        if (THREAD < width) {
            partial[THREAD] += partial[THREAD + width];
        }
        BARRIER;
    }
    out[INDEX] = power / partial[0];
}

/// Of the Mandelbrot set, on n x n points.
KERNEL escape(PARAMETERS) {
    const float real = 3.0F * (INDEX % n) / n - 2;
    const float imaginary = 3.0F * (INDEX / n) / n - 1.5F;
    float x = 0;
    float y = 0;
    int steps = 0;
    for (; steps < 200 && x * x + y * y < 4; ++steps) {
        const float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    out[INDEX] = steps;
}

KERNEL stencil(PARAMETERS) {
    const int x = INDEX % n;
    const int y = INDEX / n;
    const bool is_inside = x > 0 && y > 0 && x < n - 1 && y < n - 1;
    out[INDEX] = is_inside ? a[INDEX - 1] + a[INDEX + 1] + a[INDEX - n] + a[INDEX + n] - 3 * a[INDEX] : 0;
}

KERNEL transpose(PARAMETERS) {
    SHARED float tile[16][17];
    const int x = THREAD % 16;
    const int y = THREAD / 16;
    const int top = GROUP / (n / 16) * 16;
    const int left = GROUP % (n / 16) * 16;
    tile[y][x] = a[(top + y) * n + left + x];
    BARRIER;
    out[(left + y) * n + top + x] = tile[x][y];
}

/// Each group counts 16 values a thread into its own 256 bins.
KERNEL histogram(PARAMETERS) {
    SHARED int bins[256];
    bins[THREAD] = 0;
    BARRIER;
    for (int round = 0; round < 16; ++round) {
        COUNT(&bins[(int)(a[INDEX + round * n] * 255)]);
    }
    BARRIER;
    out[INDEX] = bins[THREAD] * THREAD;
}

/// A sparse matrix with 16 entries a row, by a vector of n x n.
KERNEL sparse(PARAMETERS) {
    float sum = 0;
    unsigned column = INDEX;
    for (int entry = 0; entry < 16; ++entry) {
        column = column * 1664525U + 1013904223U;
        sum += a[INDEX * 16 + entry] * b[(column >> 8) % (n * n)];
    }
    out[INDEX] = sum;
}
