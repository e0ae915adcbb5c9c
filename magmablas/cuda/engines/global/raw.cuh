// LAPACK's getrf and getrs for matrices too large for a tile.
#pragma once

#include "cuda/engines/global/lu.cuh"
#include "cuda/engines/global/substitute.cuh"

namespace bfly::cuda {

template <class T>
__global__ void __launch_bounds__(max_global_threads, 2)
    getrf(const __grid_constant__ RawProblem problem) {
    const Matrix<T> lu = matrix_of<T>(problem.lu, blockIdx.x);
    GlobalLu<T>{lu.data, lu.col, problem.m, problem.n, problem.fast_fp64}.factor(
        bfly_view_present(&problem.pivots) ? matrix_of<int>(problem.pivots, blockIdx.x).data
                                           : nullptr,
        nullptr);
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
__global__ void __launch_bounds__(max_global_threads, 2)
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
        substitute_in_global(transposed ? lu.transposed() : lu, transposed, problem.n, x, width);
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

} // namespace bfly::cuda
