// Scales and transforms one matrix into the place of its factors, with a whole block. Scaling goes
// by exponents, so it is exact for entries anywhere in the range, subnormal ones included.
#pragma once

#include "cuda/solver/kernels.cuh"

namespace bfly::cuda {

// What a row or column with this largest exponent says about its system.
BFLY_DEVICE int line_outcome(int largest) {
    return largest > not_finite_exponent / 2 ? BFLY_NOT_FINITE
           : largest < zero_exponent / 2     ? BFLY_SINGULAR
                                             : BFLY_SOLVED;
}

BFLY_DEVICE int scale_exponent(int largest) {
    return line_outcome(largest) == BFLY_SOLVED ? -largest : 0;
}

template <class T> struct Preparation {
    static constexpr int runs = 4; // the butterflies of a matrix too large for a tile
    const Problem &problem;
    const Matrix<T> a;
    const Factors<T> &factors;

    BFLY_DEVICE T entry(int i, int j) const {
        return i < problem.n && j < problem.n ? a(i, j) : T(i == j ? 1 : 0);
    }

    BFLY_DEVICE int scale_rows() const {
        int outcome = BFLY_SOLVED;
        for (int i = threadIdx.x; i < problem.order; i += blockDim.x) {
            int largest = i < problem.n ? zero_exponent : 0;
#pragma unroll 8
            for (int j = 0; j < (i < problem.n ? problem.n : 0); j++)
                largest = max(largest, exponent(a(i, j)));
            outcome = max(outcome, line_outcome(largest));
            factors.rows.exponent[i] = scale_exponent(largest);
            factors.rows.origin[i] = factors.cols.origin[i] = i;
        }
        return outcome;
    }

    // A warp finds the exponents of columns q + step c, for c < Width.
    template <int Width> BFLY_DEVICE int scale_columns(int q, int step, int (&scale)[Width]) const {
        const int lane = threadIdx.x % warp_size;
        int outcome = BFLY_SOLVED;
#pragma unroll
        for (int c = 0; c < Width; c++)
            scale[c] = zero_exponent;
#pragma unroll 4
        for (int i = lane; i < problem.order; i += warp_size)
#pragma unroll
            for (int c = 0; c < Width; c++)
                scale[c] =
                    max(scale[c], exponent(entry(i, q + step * c)) + factors.rows.exponent[i]);
#pragma unroll
        for (int c = 0; c < Width; c++) {
            const int largest = across_lanes<1, warp_size>(scale[c], Max{});
            outcome = max(outcome, line_outcome(largest));
            scale[c] = scale_exponent(largest);
            if (lane == 0)
                factors.cols.exponent[q + step * c] = scale[c];
        }
        return outcome;
    }

    // Each warp takes Width columns at a time, and reads them a second time from the cache. A
    // thread's Width x Width entries are closed under the butterflies, if Width is `runs`.
    template <int Width> BFLY_DEVICE int write_columns(bool mixed) const {
        const int step = problem.order / Width;
        int outcome = BFLY_SOLVED;
        for (int q = threadIdx.x / warp_size; q < step; q += blockDim.x / warp_size) {
            int scale[Width];
            outcome = max(outcome, scale_columns(q, step, scale));
            for (int p = threadIdx.x % warp_size; p < step; p += warp_size) {
                T tile[Width][Width];
#pragma unroll
                for (int e = 0; e < Width * Width; e++) {
                    const int i = p + step * (e % Width), c = e / Width;
                    tile[e % Width][c] =
                        equilibrated(entry(i, q + step * c), factors.rows.exponent[i] + scale[c]);
                }
                if (Width == runs && mixed)
                    mix_tile(tile, problem.butterfly<T>(false), problem.butterfly<T>(true), p, q);
#pragma unroll
                for (int e = 0; e < Width * Width; e++)
                    factors.lu(p + step * (e % Width), q + step * (e / Width)) =
                        tile[e % Width][e / Width];
            }
        }
        return outcome;
    }

    // Returns BFLY_SOLVED, or the outcome of a matrix that is hopeless as it stands.
    template <int Width> BFLY_DEVICE int run(bool mixed) const {
        const int of_rows = scale_rows();
        __syncthreads();
        return across_block(max(of_rows, write_columns<Width>(mixed)), Max{});
    }
};

} // namespace bfly::cuda
