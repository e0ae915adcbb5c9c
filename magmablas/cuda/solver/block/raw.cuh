// LAPACK's getrf and getrs for matrices too large for a tile, and the panels of the blocked LU.
#pragma once

#include "cuda/solver/block/lu.cuh"

namespace bfly::cuda {

template <class T>
__global__ void __launch_bounds__(max_block_threads, 2)
    getrf(const __grid_constant__ RawProblem problem) {
    const Matrix<T> lu = matrix_of<T>(problem.lu, blockIdx.x);
    BlockElimination<T>{lu.data, lu.col, problem.m, problem.n}.run(
        bfly_view_present(&problem.pivots) ? Pivoting::partial : Pivoting::none,
        [&](int k, int row, int) { matrix_of<int>(problem.pivots, blockIdx.x).data[k] = row + 1; });
    if (threadIdx.x == 0 && problem.info)
        problem.info[blockIdx.x] = first_zero_pivot(lu, min(problem.m, problem.n));
}

// Applies getrf's interchanges, or undoes them, with a thread for each column.
template <class T>
BFLY_DEVICE void permute(const RawProblem &problem, bool undo, Matrix<T> x, int width) {
    __syncthreads();
    const int c = threadIdx.x, n = problem.n;
    for (int step = 0; step < n && c < width && bfly_view_present(&problem.pivots); step++) {
        const int k = undo ? n - 1 - step : step;
        exchange(x(k, c), x(pivot_row(matrix_of<int>(problem.pivots, blockIdx.x).data, k, n), c));
    }
}

// Works in x itself. The blocks of one system, along grid.y, share its columns.
template <class T>
__global__ void __launch_bounds__(max_block_threads, 2)
    getrs(const __grid_constant__ RawProblem problem) {
    const bool transposed = problem.op != BFLY_NO_TRANS, conjugate = problem.op == BFLY_CONJ_TRANS;
    const Matrix<T> lu = matrix_of<T>(problem.lu, blockIdx.x);
    for (int64_t first = blockIdx.y * raw_columns; first < problem.nrhs;
         first += gridDim.y * raw_columns) {
        const int width = min(raw_columns, static_cast<int>(problem.nrhs - first));
        Matrix<T> x = matrix_of<T>(problem.x, blockIdx.x);
        x.data += first * x.col;
        for (int c = 0; c < width; c++)
            for (int i = threadIdx.x; i < problem.n; i += blockDim.x)
                x(i, c) = bfly_view_present(&problem.b) ? conj_if(conjugate, x(i, c))
                                                        : T(i == first + c ? 1 : 0);
        if (!transposed)
            permute(problem, false, x, width);
        block_substitute(transposed ? lu.transposed() : lu, transposed, problem.n, x, width);
        if (transposed)
            permute(problem, true, x, width);
        __syncthreads();
        for (int c = 0; c < width && conjugate; c++)
            for (int i = threadIdx.x; i < problem.n; i += blockDim.x)
                x(i, c) = bfly::conj(x(i, c));
    }
    if (threadIdx.x == 0 && blockIdx.y == 0 && problem.info)
        problem.info[blockIdx.x] = first_zero_pivot(lu, problem.n);
}

// With the leading leaf of an n x n matrix factored, L21 = A21 U11^-1 (grid.z 0) and
// U12 = L11^-1 A12 (grid.z 1). A thread holds one row of the first, or one column of the second.
// Columns are aligned to 16 bytes.
template <class T>
__global__ void __launch_bounds__(panel_threads)
    solve_panels(const __grid_constant__ RawProblem problem) {
    constexpr int packet = Packet<T>::size;
    __shared__ __align__(16) T triangle[leaf_order][leaf_order]; // its diagonal inverted
    const bool below = blockIdx.z == 0;
    const Matrix<T> a = matrix_of<T>(problem.lu, blockIdx.x);
    const int line = leaf_order + blockIdx.y * panel_threads + threadIdx.x;
    T x[leaf_order];
    if (line < problem.n && below) {
#pragma unroll
        for (int k = 0; k < leaf_order; k++)
            x[k] = a(line, k);
    } else if (line < problem.n) {
#pragma unroll
        for (int k = 0; k < leaf_order; k += packet)
            unpack(x + k, reinterpret_cast<const Packet<T> *>(&a(0, line))[k / packet]);
    }
#pragma unroll
    for (int e = 0; e < leaf_order * leaf_order; e += panel_threads) {
        const int i = threadIdx.x % leaf_order, j = (e + threadIdx.x) / leaf_order;
        triangle[j][i] = below ? a(j, i) : a(i, j);
    }
    __syncthreads();
    if (const int k = threadIdx.x; k < leaf_order)
        triangle[k][k] = below ? quick_reciprocal(triangle[k][k]) : T(1);
    __syncthreads();
    if (line >= problem.n)
        return;
#pragma unroll
    for (int k = 0; k < leaf_order; k++) {
        x[k] = mul(x[k], triangle[k][k]);
#pragma unroll
        for (int j = k + 1; j < leaf_order; j++)
            x[j] = minus_product(x[j], x[k], triangle[k][j]);
    }
    if (below) {
#pragma unroll
        for (int k = 0; k < leaf_order; k++)
            a(line, k) = x[k];
    } else {
#pragma unroll
        for (int k = 0; k < leaf_order; k += packet)
            reinterpret_cast<Packet<T> *>(&a(0, line))[k / packet] = pack(x + k);
    }
}

} // namespace bfly::cuda
