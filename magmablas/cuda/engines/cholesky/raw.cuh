// LAPACK's potrf and potrs, on the lower triangle of problem.lu. In potrs any op but BFLY_NO_TRANS
// stands for the conjugate of L L^H.
#pragma once

#include "cuda/engines/cholesky/team.cuh"
#include "cuda/engines/global/substitute.cuh"

namespace bfly::cuda {

// The position, from 1, of the first pivot that was not positive, or 0.
template <class Shape> BFLY_DEVICE int first_bad_pivot(const Cholesky<Shape> &factors) {
    unsigned first = ~0U;
    for (int i = factors.group.rank; i < factors.n; i += Shape::P)
        first = factors.diagonal(i) > 0 ? first : min(first, i);
    return static_cast<int>(~factors.group.largest(~first) + 1);
}

// ---- By a team, in shared memory. One that is not `active` only keeps in step.

template <class Shape>
BFLY_DEVICE void potrf_in_team(const RawProblem &problem, const Cholesky<Shape> &factors, int64_t s,
                               bool active) {
    using T = typename Shape::T;
    const Matrix<T> a = matrix_of<T>(problem.lu, s);
    start_copy_of_a(factors, a);
    finish_copies();
    factors.complete();
    factors.template factor<true>();
    const int info = first_bad_pivot(factors);
    if (!active)
        return;
    for_each_stored(factors, a, [&](int i, int j, T &entry) { entry = factors.store.l(i, j); });
    if (factors.group.rank == 0)
        problem.info[s] = info;
}

template <class Shape>
BFLY_DEVICE void potrs_in_team(const RawProblem &problem, const Cholesky<Shape> &factors, int64_t s,
                               bool active) {
    using T = typename Shape::T;
    const bool conjugate = problem.op != BFLY_NO_TRANS;
    const Matrix<T> x = matrix_of<T>(problem.x, s);
    start_copy_of_l(factors, matrix_of<T>(problem.lu, s));
    finish_copies();
    factors.group.sync();
#pragma unroll 1
    for (int64_t first = blockIdx.y * Shape::slots; first < problem.nrhs;
         first += gridDim.y * Shape::slots) {
        const bool solving = active && first + factors.slot() < problem.nrhs;
        T *const column = x.data + (first + factors.slot()) * x.col;
        T t[Shape::V];
#pragma unroll
        for (int v = 0; v < Shape::V; v++)
            t[v] = solving && factors.row(v) < problem.n
                       ? conj_if(conjugate, column[factors.row(v)])
                       : T(0);
        factors.substitute(t);
#pragma unroll
        for (int v = 0; v < Shape::V; v++)
            if (solving && factors.row(v) < problem.n)
                column[factors.row(v)] = conj_if(conjugate, t[v]);
    }
}

// ---- By a thread block, in global memory

// Goes by panels, each of which takes all its updates at once. A thread has a row at a time, and
// the first warp factors the diagonal block.
template <class T> class GlobalCholesky {
    static constexpr int W = 16;
    using Diagonal = CholeskyShape<T, W, Lanes<warp_size>, W>;
    static_assert(W * W == max_global_threads);

    const Matrix<T> a_;
    const int n_;
    CholeskyStore<Diagonal> &diagonal_;
    int info_ = 0; // in the first warp

    // Subtracts from row i of the panel at column j what the columns before it owe.
    BFLY_DEVICE void update(T (&row)[W], int i, int j, bool busy) const {
        __shared__ Packet<T> top[W][W / Packet<T>::size];
        const int own_row = threadIdx.x % W, own_column = threadIdx.x / W;
#pragma unroll 1
        for (int k = 0; k < j; k += W) {
            T left[W];
            const T entry = a_(min(j + own_row, n_ - 1), k + own_column);
#pragma unroll
            for (int e = 0; e < W; e++)
                left[e] = busy ? a_(i, k + e) : T(0);
            __syncthreads();
            top[own_column][own_row / Packet<T>::size].at[own_row % Packet<T>::size] = entry;
            __syncthreads();
            if (!busy)
                continue;
#pragma unroll
            for (int e = 0; e < W * W; e++) {
                const int depth = e / W, c = e % W;
                const T above = top[depth][c / Packet<T>::size].at[c % Packet<T>::size];
                row[c] = minus_product(row[c], left[depth], bfly::conj(above));
            }
        }
    }

    BFLY_DEVICE void factor_diagonal(const T (&row)[W], int j) {
        if (threadIdx.x < warp_size) {
            const Lanes<warp_size> warp;
            const Cholesky<Diagonal> factors(warp, diagonal_, min(W, n_ - j));
#pragma unroll
            for (int c = 0; c < W; c++)
                if (c <= warp.rank && warp.rank < factors.n)
                    diagonal_.a(warp.rank, c) = row[c];
            factors.complete();
            factors.template factor<true>();
            if (const int bad = first_bad_pivot(factors); bad > 0 && info_ == 0)
                info_ = j + bad;
        }
        __syncthreads();
    }

    BFLY_DEVICE void finish(T (&row)[W], int i, int j) const {
#pragma unroll
        for (int c = 0; c < W; c++) {
#pragma unroll
            for (int k = 0; k < W; k++)
                if (k < c)
                    row[c] = minus_product(row[c], row[k], bfly::conj(diagonal_.l(c, k)));
            row[c] = row[c] * reciprocal(bfly::real(diagonal_.l(c, c)));
            if (j + c <= i)
                a_(i, j + c) = i < j + W ? diagonal_.l(i - j, c) : row[c];
        }
    }

  public:
    using Store = CholeskyStore<Diagonal>;

    BFLY_DEVICE GlobalCholesky(Matrix<T> a, int n, Store &store) : a_(a), n_(n), diagonal_(store) {}

    // Returns LAPACK's info, in the first warp.
    BFLY_DEVICE int factor() {
        for (int j = 0; j < n_; j += W) {
            for (int first = j; first < n_; first += max_global_threads) {
                const int i = first + threadIdx.x;
                T row[W];
#pragma unroll
                for (int c = 0; c < W; c++)
                    row[c] = j + c <= i && i < n_ ? a_(i, j + c) : T(0);
                update(row, i, j, i < n_);
                if (first == j)
                    factor_diagonal(row, j);
                if (i < n_)
                    finish(row, i, j);
            }
            __syncthreads();
        }
        return info_;
    }
};

// L^-H is the conjugate of L^-T, which is a lower triangle with all its indices reversed.
template <class T> BFLY_DEVICE void potrs_in_global(const RawProblem &problem, int64_t s) {
    const int n = problem.n;
    const bool conjugate = problem.op != BFLY_NO_TRANS;
    for (int64_t first = blockIdx.y * raw_columns; first < problem.nrhs;
         first += gridDim.y * raw_columns) {
        const int width = min(raw_columns, static_cast<int>(problem.nrhs - first));
        Matrix<T> l = matrix_of<T>(problem.lu, s), x = matrix_of<T>(problem.x, s);
        x.data += first * x.col;
#pragma unroll 1
        for (int sweep = 0; sweep <= 2; sweep++) {
            const bool flips = is_complex_v<T> && sweep != (conjugate ? 2 : 0);
            __syncthreads();
            for (int c = 0; c < width && flips; c++)
                for (int i = threadIdx.x; i < n; i += blockDim.x)
                    x(i, c) = bfly::conj(x(i, c));
            if (sweep < 2)
                solve_lower(l, false, n, x, width);
            l = {&l(n - 1, n - 1), -l.col, -l.row};
            x = {&x(n - 1, 0), -x.row, x.col};
        }
    }
}

} // namespace bfly::cuda
