// The trailing updates of the pivoted LU in global memory.
#pragma once

#include "cuda/engines/global/patch.cuh"

namespace bfly::cuda {

// c -= a b by a warp, for at most 16 rows and 8 Count columns of c, all in global memory.
template <int Count, class T>
BFLY_DEVICE void subtract_rows(Matrix<T> c, Matrix<T> a, Matrix<T> b, int rows, int cols,
                               int depth) {
    using Wide = wide_t<T>;
    constexpr int steps = sizeof(T) == 4 ? 4 : 32 / sizeof(T) / Count; // whose loads fly together
    Patch<Wide> sum[Count];
#pragma unroll
    for (int f = 0, j = 0; f < Count; f++, j += patch_cols)
        sum[f] = Patch<T>::load(corner(c, 0, j), rows, cols - j).wide();
#pragma unroll 1
    for (; depth > 0; depth -= steps * patch_cols) {
        __builtin_assume(__isGlobal(a.data));
        __builtin_assume(__isGlobal(b.data));
        Patch<T> left[steps];
        RightPatch<T> right[steps][Count];
#pragma unroll
        for (int step = 0, k = 0; step < steps; step++, k += patch_cols) {
            left[step] = Patch<T>::load(a, rows, depth - k);
#pragma unroll
            for (int f = 0, j = 0; f < Count; f++, j += patch_cols)
                right[step][f] = RightPatch<T>::load(corner(b, 0, j), depth - k, cols - j);
            a = corner(a, 0, patch_cols);
            b = corner(b, patch_cols, 0);
        }
#pragma unroll
        for (int e = 0; e < steps * Count; e++)
            multiply_add(sum[e % Count], -left[e / Count].wide(), right[e / Count][e % Count]);
    }
#pragma unroll
    for (int f = 0, j = 0; f < Count; f++, j += patch_cols)
        sum[f].store(corner(c, 0, j), rows, cols - j);
}

// The same for one row of c, by one thread, in the type's own precision.
template <class T, class Index>
BFLY_DEVICE void subtract_row(Matrix<T, Index> c, Matrix<T, Index> a, Matrix<T, Index> b, int cols,
                              int depth) {
    constexpr int batch = 64 / sizeof(T); // columns in registers
#pragma unroll 1
    for (int first = 0; first < cols; first += batch) {
        T sum[batch] = {};
#pragma unroll 1
        for (int k = 0; k < depth; k++) {
            const T left = a(0, k);
#pragma unroll
            for (int j = 0; j < batch; j++)
                sum[j] = bfly::fma(left, b(k, min(first + j, cols - 1)), sum[j]);
        }
#pragma unroll
        for (int j = 0; j < batch; j++)
            if (first + j < cols)
                c(0, first + j) = c(0, first + j) - sum[j];
    }
}

// c -= a b by a thread block, with no barrier. c is rows x cols, with at most Width columns.
template <int Width, class T>
BFLY_DEVICE void subtract_product(bool fast_fp64, Matrix<T> c, Matrix<T> a, Matrix<T> b, int rows,
                                  int cols, int depth) {
    if constexpr (compiled_with_fp64)
        for (int top = threadIdx.x / warp_size * patch_rows; fast_fp64 && top < rows;
             top += blockDim.x / warp_size * patch_rows)
            subtract_rows<ceil_div(Width, patch_cols)>(corner(c, top, 0), corner(a, top, 0), b,
                                                       rows - top, cols, depth);
    for (int i = threadIdx.x; !fast_fp64 && i < rows; i += blockDim.x)
        subtract_row(corner(c, i, 0), corner(a, i, 0), b, cols, depth);
}

} // namespace bfly::cuda
