// A Hermitian matrix as the fragment engine reads and scales it. It is not mixed, and since U is
// then the adjoint of L D, only the lower half of the elimination is done.
#pragma once

#include "cuda/device/fragment.cuh"

namespace bfly::cuda {

// The caller's lower triangle, padded with zeros.
template <class T> struct Triangle {
    using Work = work_t<T>;
    using Real = real_t<Work>;

    Matrix<T> a;
    int n;

    // Fragment (i, j) of the whole matrix. It has no padding unless it is `at_edge`.
    BFLY_DEVICE Fragment<T> fragment(int i, int j, bool at_edge = true) const {
        const T *const below = &a(lane_row(), 2 * lane_pair()), *const above =
                                                                    &a(2 * lane_pair(), lane_row());
        const int64_t corner = fragment_order * (max(i, j) * a.row + min(i, j) * a.col);
        Fragment<T> f;
#pragma unroll
        for (int e = 0; e < 2; e++) {
            const int row = own_row(i), col = fragment_order * j + 2 * lane_pair() + e;
            const bool mirrored = i == j ? row < col : i < j;
            const T *const at = mirrored ? above + e * a.row : below + e * a.col;
            const T z = !at_edge || (mirrored ? col : row) < n ? in_global(at + corner) : T(0);
            f.at[e] = i == j && row == col ? T(bfly::real(z)) : conj_if(mirrored, z);
        }
        return f;
    }

    // The power of two whose square brings the k-th diagonal entry into [1, 4). Padding gets 0.
    BFLY_DEVICE Real scale(int k) const {
        const Real entry = bfly::real(in_global(&a(min(k, n - 1), min(k, n - 1))));
        return k < n ? power_of_two<Real>(-(key_exponent<Real>(key(entry)) >> 1)) : 0;
    }

    // Scales fragment (i, j), and pads it with the identity.
    BFLY_DEVICE Fragment<Work> scaled(Fragment<T> f, int i, int j, const Real *scales) const {
        Fragment<Work> result;
#pragma unroll
        for (int e = 0; e < 2; e++) {
            const int row = own_row(i), col = fragment_order * j + 2 * lane_pair() + e;
            const Work z = Work(f.at[e]) * scales[row] * scales[col];
            result.at[e] = i == j && row == col && row >= n ? Work(1) : z;
        }
        return result;
    }
};

} // namespace bfly::cuda
