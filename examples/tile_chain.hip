// The twin of tile_chain.ptx for gfx1201. A wave takes one pair of 16x16 f16 tiles, both row-major, and computes
// D = A x B + D from zero, `steps` times over. It does so in three ways, and stores each result as row-major f32.
// It needs only clang, and no ROCm.

#define DEVICE __attribute__((device))

using Half = _Float16;
using Factors = Half __attribute__((ext_vector_type(8)));
using Sums = float __attribute__((ext_vector_type(8)));

constexpr unsigned side = 16;

// A lane holds half of one row of A, and half of one column of B and of D.
struct Share {
    unsigned line = __builtin_amdgcn_workitem_id_x() % side;
    unsigned first = __builtin_amdgcn_workitem_id_x() / side * 8;

    DEVICE Factors half_row(const Half* tile) const {
        return *reinterpret_cast<const Factors*>(tile + line * side + first);
    }

    // The layout adapter: in a row-major tile, the elements of a column lie a row apart.
    DEVICE Factors half_column(const Half* tile) const {
        Factors factors;
        for (unsigned k = 0; k < 8; ++k) {
            factors[k] = tile[(first + k) * side + line];
        }
        return factors;
    }

    DEVICE void chain(Factors a, Factors b, float* d, unsigned steps) const {
        Sums sums = {};
        for (unsigned step = 0; step < steps; ++step) {
            sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, sums);
        }
        for (unsigned row = 0; row < 8; ++row) {
            d[(first + row) * side + line] = sums[row];
        }
    }
};

// As a library does it: B is transposed in LDS, and then read like A.
DEVICE void through_lds(const Half* a, const Half* b, float* d, unsigned steps) {
    alignas(Factors) __attribute__((shared)) Half transposed[side * side];
    for (unsigned index = __builtin_amdgcn_workitem_id_x(); index < side * side; index += 32) {
        transposed[index % side * side + index / side] = b[index];
    }
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    const Share share;
    share.chain(share.half_row(a), share.half_row(transposed), d, steps);
}

DEVICE void directly(const Half* a, const Half* b, float* d, unsigned steps) {
    const Share share;
    share.chain(share.half_row(a), share.half_column(b), d, steps);
}

DEVICE void in_scalar_code(const Half* a, const Half* b, float* d, unsigned steps) {
    for (unsigned index = __builtin_amdgcn_workitem_id_x(); index < side * side; index += 32) {
        float sum = 0;
        for (unsigned term = 0; term < steps * side; ++term) {
            const unsigned k = term % side;
            sum = __builtin_fmaf(a[index / side * side + k], b[k * side + index % side], sum);
        }
        d[index] = sum;
    }
}

extern "C" __attribute__((global)) void tile_chain(const Half* a, const Half* b, float* staged, float* direct,
                                                   float* scalar, unsigned steps) {
    const unsigned start = __builtin_amdgcn_workgroup_id_x() * side * side;
    through_lds(a + start, b + start, staged + start, steps);
    directly(a + start, b + start, direct + start, steps);
    in_scalar_code(a + start, b + start, scalar + start, steps);
}
