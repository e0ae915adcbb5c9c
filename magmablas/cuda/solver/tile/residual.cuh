// The scaled matrix, read again into the registers that the elimination has freed, and its
// products with the vectors in the store.
#pragma once

#include "cuda/solver/tile/team.cuh"

namespace bfly::cuda {

// The grid here is as tall as N allows, so that few threads, all in one warp, share a row.
template <class G> class ScaledMatrix {
    using T = typename G::T;
    using Real = typename G::Real;
    static constexpr int tallest = G::N & -G::N;
    static constexpr int P = tallest < G::size ? tallest : G::size, Q = G::size / P;
    static constexpr int R = G::N / P, C = G::N / Q;
    static constexpr int warp_rows = G::lanes / Q;

    const Team<G> &team_;
    const int p_ = team_.thread % warp_rows + team_.thread / G::lanes * warp_rows;
    const int q_ = team_.thread % G::lanes / warp_rows;
    T a_[R][C];

    template <class Value> static BFLY_DEVICE Value along_row(Value part) {
        return across_lanes<warp_rows, G::lanes>(part, Sum{});
    }

  public:
    explicit BFLY_DEVICE ScaledMatrix(const Team<G> &team) : team_(team) {}

    // Also fills the store's row_sum and, if given, `unscaled_sum` with the row sums of A C^-1.
    BFLY_DEVICE void load(Matrix<T> a, int n, Real *unscaled_sum) {
        Store<G> &store = team_.store;
        load_tile<P, Q>(a_, a, n, n, p_, q_, T(1));
#pragma unroll
        for (int i = 0; i < R; i++) {
            const int row = p_ + P * i;
            const Real scale = store.row_scale[row];
            Real before = 0, after = 0;
#pragma unroll
            for (int j = 0; j < C; j++) {
                const Real col_scale = store.col_scale[q_ + Q * j];
                a_[i][j] = a_[i][j] * scale;
                before += abs1(a_[i][j]);
                a_[i][j] = a_[i][j] * col_scale;
                after += abs1(a_[i][j]);
            }
            if (after = along_row(after); q_ == 0)
                store.row_sum[row] = after;
            if (unscaled_sum)
                if (before = along_row(before); q_ == 0)
                    unscaled_sum[row] = before;
        }
    }

    // Replaces a group's vector y by A y and, if Weighted, its weights w by |A| w.
    template <bool Weighted> BFLY_DEVICE void multiply(int group) const {
        T *y = team_.store.vector[group];
        Real *w = team_.store.bound[group];
        T sum[R];
        Real bound[R] = {};
#pragma unroll
        for (int j = 0; j < C; j++)
#pragma unroll
            for (int i = 0; i < R; i++) {
                const int col = q_ + Q * j;
                sum[i] = j == 0 ? mul(a_[i][j], y[col]) : bfly::fma(a_[i][j], y[col], sum[i]);
                if constexpr (Weighted) // by parts, lest the compiler keep |A| in registers too
                    bound[i] = ::fma(::fabs(bfly::real(a_[i][j])), w[col], bound[i]);
                if constexpr (Weighted && is_complex_v<T>)
                    bound[i] = ::fma(::fabs(bfly::imag(a_[i][j])), w[col], bound[i]);
            }
        team_.sync();
#pragma unroll
        for (int i = 0; i < R; i++) {
            if (sum[i] = along_row(sum[i]); q_ == 0)
                y[p_ + P * i] = sum[i];
            if constexpr (Weighted)
                if (bound[i] = along_row(bound[i]); q_ == 0)
                    w[p_ + P * i] = bound[i];
        }
    }
};

} // namespace bfly::cuda
