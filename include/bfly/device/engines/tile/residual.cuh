// The caller's matrix, read again into the registers that the elimination has freed, and its
// products with the vectors in the store.
#pragma once

#include "bfly/device/engines/tile/team.cuh"
#include "bfly/device/wide_sum.cuh"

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

    // The same in twice the precision, but x becomes b - R A x. Once x has been read, give_rhs()
    // must put b in its place. This is rare, so it spares registers: it reads A, of order n, a few
    // entries at a time, and the threads of a row each finish some of their rows.
    template <class Entries, class GiveRhs>
    BFLY_DEVICE void subtract_wide(const Entries &a, int n, int group, GiveRhs give_rhs) const {
        constexpr int own_rows = ceil_div(R, Q),
                      batch = ceil_div(C, ceil_div<int>(C * sizeof(T), 64));
        T *x = team_.store.vector[group];
        Real *w = team_.store.bound[group];
        WideSum<T> own_sum[own_rows];
        Real own_bound[own_rows] = {};
#pragma unroll 1
        for (int i = 0; i < R; i++) {
            const int row = p_ + P * i;
            WideSum<T> sum;
            Real bound = 0;
#pragma unroll 1
            for (int first = q_; first < n; first += Q * batch) {
                T entry[batch];
#pragma unroll
                for (int k = 0, col = first; k < batch; k++, col += Q)
                    entry[k] = row < n && col < n ? a(row, col) : T(0);
#pragma unroll
                for (int k = 0; k < batch; k++) {
                    const int col = min(first + Q * k, n - 1);
                    sum.add(entry[k], x[col]);
                    bound += abs1(entry[k]) * w[col];
                }
            }
#pragma unroll
            for (int bits = warp_rows; bits < G::lanes; bits *= 2)
                sum.join([&](double part) { return team_.lanes.across(part, bits); });
            bound = along_row(bound);
#pragma unroll
            for (int k = 0; k < own_rows; k++)
                if (i == q_ + Q * k) {
                    own_sum[k] = sum;
                    own_bound[k] = bound;
                }
        }
        team_.sync();
        give_rhs();
        team_.sync();
#pragma unroll
        for (int k = 0; k < own_rows; k++)
            if (const int row = p_ + P * (q_ + Q * k); row < G::N) {
                x[row] = own_sum[k].taken_from(x[row], team_.store.row_scale[row]);
                w[row] = own_bound[k];
            }
    }
};

} // namespace bfly::device::detail
