// What the kernels of LAPACK's getrf and getrs are given, and what they have in common.
#pragma once

#include "cuda/device/view.cuh"

namespace bfly::cuda {

// The arguments of the raw LU kernels, as backend.h describes them.
struct RawProblem {
    int m, n, nrhs;
    bfly_op op;
    bfly_view lu, pivots, b, x;
    int *info;
    int64_t count;
    bool fast_fp64; // products may use the FP64 tensor cores
};

// The row that step k of getrf chose, kept within the matrix whatever the caller's array holds.
BFLY_DEVICE int pivot_row(const int *pivots, int k, int n) {
    return min(max(pivots[k], 1), n) - 1;
}

// The position, from 1, of the first zero among lu's first `steps` pivots, or 0.
template <class Lu> BFLY_DEVICE int first_zero_pivot(Lu lu, int steps) {
    int info = 0;
    for (int k = steps - 1; k >= 0; k--)
        info = is_zero(lu(k, k)) ? k + 1 : info;
    return info;
}

} // namespace bfly::cuda
