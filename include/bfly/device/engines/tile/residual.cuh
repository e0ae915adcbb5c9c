// The caller's matrix, read again into the registers that the elimination has freed, and its
// products with the vectors in the store.
#pragma once

#include "bfly/device/engines/tile/team.cuh"

namespace bfly::device::detail {

// The grid here is as tall as N allows, so that few threads, all in one warp, share a row.
template <class G> class HeldMatrix {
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

    template <class Value> BFLY_DEVICE Value along_row(Value part) const {
        return team_.template across<warp_rows, G::lanes>(part, Sum{});
    }

    template <class Value, int Chains>
    BFLY_DEVICE Value along_row(const Value (&parts)[Chains]) const {
        Value part = parts[0];
#pragma unroll
        for (int c = 1; c < Chains; c++)
            part = part + parts[c];
        return along_row(part);
    }

  public:
    explicit BFLY_DEVICE HeldMatrix(const Team<G> &team) : team_(team) {}

    template <class Entries> BFLY_DEVICE void load(const Entries &a, int n) {
        load_tile<P, Q>(a_, a, n, n, p_, q_, T(1));
    }

    // Fills the store's row_sum with those of R A C, and leaves the team in sync.
    BFLY_DEVICE void sum_rows() const {
        Store<G> &store = team_.store;
#pragma unroll
        for (int i = 0; i < R; i++) {
            const int row = p_ + P * i;
            Real sum = 0;
#pragma unroll
            for (int j = 0; j < C; j++)
                sum += abs1(a_[i][j]) * store.col_scale[q_ + Q * j];
            if (sum = along_row(sum); q_ == 0)
                store.row_sum[row] = sum * store.row_scale[row];
        }
        team_.sync();
    }

    // Replaces a group's vector x by A x, and its weights w by |A| w. Each row is
    // summed in several chains, which is both quicker and more accurate than one.
    BFLY_DEVICE void multiply(int group) const {
        constexpr int chains = C / R >= 32 ? 4 : C / R >= 8 ? 2 : 1;
        T *x = team_.store.vector[group];
        Real *w = team_.store.bound[group];
        T sum[R][chains];
        Real bound[R][chains] = {};
#pragma unroll
        for (int j = 0; j < C; j++)
#pragma unroll
            for (int i = 0; i < R; i++) {
                const int col = q_ + Q * j, c = j % chains;
                sum[i][c] = j == c ? mul(a_[i][j], x[col]) : bfly::fma(a_[i][j], x[col], sum[i][c]);
                // By parts, lest the compiler keep |A| in registers too.
                bound[i][c] = ::fma(::fabs(bfly::real(a_[i][j])), w[col], bound[i][c]);
                if constexpr (is_complex_v<T>)
                    bound[i][c] = ::fma(::fabs(bfly::imag(a_[i][j])), w[col], bound[i][c]);
            }
        team_.sync();
#pragma unroll
        for (int i = 0; i < R; i++) {
            if (const T total = along_row(sum[i]); q_ == 0)
                x[p_ + P * i] = total;
            if (const Real total = along_row(bound[i]); q_ == 0)
                w[p_ + P * i] = total;
        }
    }
};

} // namespace bfly::device::detail
