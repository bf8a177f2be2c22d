// The kernels of tests/backend/kernels.hpp, and that of the runtime's tour, for AMD's GPUs.

#define KERNEL extern "C" __attribute__((global))
#define THREAD(axis) __builtin_amdgcn_workitem_id_##axis()
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()

// The group's size is among the hidden arguments.
#define INDEX (GROUP(x) * __builtin_amdgcn_workgroup_size_x() + THREAD(x))

extern __attribute__((shared)) unsigned scratch[];

__attribute__((device, used)) unsigned unused = 9;
__attribute__((device)) unsigned total = 5;

KERNEL void scale(const unsigned* x, unsigned* y, unsigned n) {
    if (INDEX < n) {
        y[INDEX] += 3 * x[INDEX];
    }
}

KERNEL void reverse(const unsigned*, unsigned* y, unsigned n) {
    scratch[15000 + THREAD(x)] = THREAD(x);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    y[THREAD(x)] = scratch[15000 + n - THREAD(x)];
}

KERNEL void coordinates(const unsigned*, unsigned* y, unsigned) {
    const unsigned group = (GROUP(z) * 3 + GROUP(y)) * 2 + GROUP(x);
    const unsigned index = ((group * 2 + THREAD(z)) * 3 + THREAD(y)) * 5 + THREAD(x);
    __atomic_fetch_add(y + index, index, __ATOMIC_RELAXED);
}

KERNEL void low_address_bits(const unsigned* x, unsigned* y, unsigned) {
    *y = reinterpret_cast<unsigned long>(x) % 256;
}

KERNEL void add_one() {
    __atomic_fetch_add(&total, 1, __ATOMIC_RELAXED);
}

KERNEL void add_ten() {
    __atomic_fetch_add(&total, 10, __ATOMIC_RELAXED);
}

KERNEL void affine(float* y, const float* x, const float* factor, float offset) {
    y[INDEX] = __builtin_fmaf(*factor, x[INDEX], offset);
}
