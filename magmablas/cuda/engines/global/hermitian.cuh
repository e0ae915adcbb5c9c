// How the global engine reads a Hermitian matrix from its lower triangle, and readies it for the
// blocked LU. If that meets only positive pivots, its factors are Cholesky's but for their scaling.
#pragma once

#include "cuda/engines/global/prepare.cuh"

namespace bfly::cuda {

// Entries of row i, from column `first` on. On one side of the diagonal they lie together, and
// neighbouring threads are far apart: there packets spare most requests to the cache.
template <class T, int Count>
BFLY_DEVICE void load_hermitian_row(T (&row)[Count], Matrix<T> lower, int i, int first) {
    constexpr int packet = Packet<T>::size;
    const bool mirrored = i < first;
    if (!mirrored && i < first + Count) {
#pragma unroll
        for (int k = 0; k < Count; k++)
            row[k] = GivenMatrix<T>{lower, true}(i, first + k);
        return;
    }
    const T *from = mirrored ? &lower(first, i) : &lower(i, first);
    const int64_t stride = mirrored ? lower.row : lower.col;
    if (packet > 1 && stride == 1 && reinterpret_cast<uintptr_t>(from) % sizeof(Packet<T>) == 0)
#pragma unroll
        for (int k = 0; k < Count; k += packet)
            unpack(row + k, in_global(reinterpret_cast<const Packet<T> *>(from + k)));
    else
#pragma unroll
        for (int k = 0; k < Count; k++, from += stride)
            row[k] = in_global(from);
#pragma unroll
    for (T &entry : row)
        entry = conj_if(mirrored, entry);
}

// Writes D A D, whose diagonal is near 1, to the diagonal leaves and to those that the LU computes.
// Nothing is tested here: a bad entry gives a bad pivot.
template <class T>
BFLY_DEVICE void write_hermitian(const Problem &problem, Matrix<T> lower, const Factors<T> &factors,
                                 Leaves leaves) {
    constexpr int batch = 8; // columns in flight
    const int n = problem.n, order = problem.order;
    const short *const scale = factors.rows.exponent;
    for (int i = threadIdx.x; i < order; i += blockDim.x) {
        factors.rows.exponent[i] = factors.cols.exponent[i] =
            i < n ? scale_exponent(exponent(bfly::real(lower(i, i)))) >> 1 : 0;
        factors.rows.origin[i] = factors.cols.origin[i] = i;
    }
    __syncthreads();
    for (int first = threadIdx.x / warp_size * batch; first < order;
         first += blockDim.x / warp_size * batch) {
        const int leaf = first / leaf_order * leaf_order;
        const int end = leaves == Leaves::of_u ? min(leaf + leaf_order, order) : order;
        for (int i = (leaves == Leaves::of_l ? leaf : 0) + threadIdx.x % warp_size; i < end;
             i += warp_size) {
            T row[batch];
            if (i < n && first + batch <= n)
                load_hermitian_row(row, lower, i, first);
            else
#pragma unroll
                for (int k = 0, j = first; k < batch; k++, j++)
                    row[k] = max(i, j) < n ? GivenMatrix<T>{lower, true}(i, j) : T(i == j ? 1 : 0);
#pragma unroll
            for (int k = 0; k < batch; k++)
                row[k] = equilibrated(row[k], scale[i] + scale[first + k]);
#pragma unroll
            for (int k = 0; k < batch; k++)
                factors.lu(i, first + k) = row[k];
        }
    }
    __syncthreads();
}

template <class T> BFLY_DEVICE bool has_positive_pivots(const Factors<T> &factors, int n) {
    return !block_max(n, 0, [&](int k) { return bfly::real(factors.lu(k, k)) > 0 ? 0 : 1; });
}

} // namespace bfly::cuda
