// Substitution with factors in global memory, by one block at any size.
#pragma once

#include "cuda/device/problem.cuh"
#include "cuda/engines/global/shapes.cuh"

namespace bfly::cuda {

// Reads entries that are `stride` apart, and not needed again soon: the cache keeps others instead.
template <class T, int Count>
BFLY_DEVICE void load_row(T (&row)[Count], const T *from, int64_t stride) {
    using Pair = std::conditional_t<sizeof(T) == sizeof(float2), float2, double2>;
#pragma unroll
    for (int k = 0; k < Count; k++, from += stride)
        if constexpr (is_complex_v<T>) {
            const Pair pair = __ldcs(reinterpret_cast<const Pair *>(from));
            row[k] = {pair.x, pair.y};
        } else {
            row[k] = __ldcs(from);
        }
}

// The diagonal block of a lower triangle, in shared memory.
template <class T> class DiagonalBlock {
    T at_[warp_size][warp_size + 1]; // by columns

  public:
    alignas(16) T solved[raw_columns][warp_size]; // the last solution, by columns

    // Starts to bring the block that starts `lower`.
    BFLY_DEVICE void request(Matrix<T> lower, int size) {
        const int i = threadIdx.x % warp_size;
        for (int j = threadIdx.x / warp_size; j <= i && i < size; j += blockDim.x / warp_size)
            start_copy(at_[j][i], lower(i, j));
    }

    // Solves with it, a warp for each column of t. It starts and ends with a barrier.
    BFLY_DEVICE void solve(bool unit, int size, Matrix<T> t, int width) {
        const int i = threadIdx.x % warp_size;
        finish_copies();
        __syncthreads();
        for (int c = threadIdx.x / warp_size; c < width; c += blockDim.x / warp_size) {
            T own = t(min(i, size - 1), c);
            const T inverse = unit || i >= size ? T(1) : reciprocal(at_[i][i]);
#pragma unroll 4
            for (int k = 0; k < size; k++) {
                const T next = minus_product(own, at_[k][i], shuffle(mul(own, inverse), k));
                own = i > k ? next : own;
            }
            if (i < size)
                t(i, c) = solved[c][i] = mul(own, inverse);
        }
        __syncthreads();
    }
};

// Forward substitution, by panels of 32 columns. Below the diagonal block a thread takes a row, in
// batches of loads, which are on their way while that block is solved.
template <class T>
BFLY_DEVICE void solve_lower(Matrix<T> lower, bool unit, int n, Matrix<T> t, int width) {
    constexpr int batch = 16;
    constexpr int neighbours = 64 / sizeof(T); // rows that one prefetch serves
    __shared__ DiagonalBlock<T> diagonal;
    diagonal.request(lower, min(warp_size, n));
    for (int first = 0; first < n; first += warp_size) {
        const int end = min(first + warp_size, n);
        int i = end + threadIdx.x, k = 0;
        T l[batch] = {};
        if (i < n) {
            load_row(l, &lower(i, first), lower.col);
#pragma unroll
            for (int j = batch; j < warp_size; j += neighbours)
                prefetch(&lower(i, first + j + i % neighbours));
        }
        diagonal.solve(unit, end - first, corner(t, first, 0), width);
        diagonal.request(corner(lower, end, end), min(warp_size, n - end));
        while (i < n) {
#pragma unroll 1
            for (int c = 0; c < width; c++) {
                const T before = t(i, c);
                T sum = T(0);
#pragma unroll
                for (int e = 0; e < batch; e++)
                    sum = bfly::fma(l[e], diagonal.solved[c][k + e], sum);
                t(i, c) = before - sum;
            }
            k = (k + batch) % warp_size;
            i += k == 0 ? blockDim.x : 0;
            if (i < n)
                load_row(l, &lower(i, first + k), lower.col);
        }
    }
}

template <class T> struct SweepAlone {
    BFLY_DEVICE void operator()(Matrix<T> lower, bool unit, int n, Matrix<T> t, int width) const {
        solve_lower(lower, unit, n, t, width);
    }
};

// t = U^-1 L^-1 t, or U^-1 t if `half_done`, for at most raw_columns columns. If `lu` is a
// transpose, its upper triangle has the unit diagonal. Backward substitution is forward
// substitution with all indices reversed. If the last column is the probe, that many of its last
// entries are `raised` between the two.
template <class T, class Sweep = SweepAlone<T>>
BFLY_DEVICE void substitute_in_global(Matrix<T> lu, bool transposed, int n, Matrix<T> t, int width,
                                      bool half_done = false, int raised = 0, Sweep forward = {}) {
    __syncthreads();
#pragma unroll 1
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int i = threadIdx.x; !is_complex_v<T> && sweep == 1 && i < raised; i += blockDim.x)
            t(i, width - 1) = raised_if(true, t(i, width - 1));
        if (sweep == 1 || !half_done)
            forward(lu, transposed == (sweep == 1), n, t, width);
        lu = {&lu(n - 1, n - 1), -lu.row, -lu.col};
        t = {&t(n - 1, 0), -t.row, t.col};
    }
}

} // namespace bfly::cuda
