// A warp's matrix instructions in double precision. Lane 4 g + t holds entries (g, t) of a left
// factor and (t, g) of a right one, with 4 added to t for each later one; and (g, 2 t) and
// (g, 2 t + 1) of a sum. Every lane takes part.
#pragma once

#include "cuda/solver/scalar.cuh"

namespace bfly::cuda {

BFLY_DEVICE int lane_row() {
    return threadIdx.x % warp_size / 4;
}
BFLY_DEVICE int lane_pair() {
    return threadIdx.x % 4;
}

// c += a b, for 8 x 4 times 4 x 8.
BFLY_DEVICE void multiply_8x4(double (&c)[2], double a, double b) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(c[0]), "+d"(c[1])
        : "d"(a), "d"(b));
#else
#pragma unroll 1
    for (int t = 0; t < 4; t++)
        for (int j = 0; j < 2; j++)
            c[j] = ::fma(shuffle(a, t, 4), shuffle(b, 4 * (2 * lane_pair() + j) + t), c[j]);
#endif
}

// c += a b, for 8 x 8 times 8 x 8.
BFLY_DEVICE void multiply_8x8(double (&c)[2], const double (&a)[2], const double (&b)[2]) {
    multiply_8x4(c, a[0], b[0]);
    multiply_8x4(c, a[1], b[1]);
}

// Two such products with one right factor, which Hopper makes in the time of one.
BFLY_DEVICE void multiply_16x8(double (&c)[2], const double (&a)[2], double (&lower_c)[2],
                               const double (&lower_a)[2], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(lower_c[0]), "+d"(lower_c[1])
        : "d"(a[0]), "d"(lower_a[0]), "d"(a[1]), "d"(lower_a[1]), "d"(b[0]), "d"(b[1]));
#else
    multiply_8x8(c, a, b);
    multiply_8x8(lower_c, lower_a, b);
#endif
}

} // namespace bfly::cuda
