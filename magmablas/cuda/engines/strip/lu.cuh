// LU without pivoting of a matrix that stays in a team's registers, and substitution with it.
//
// Row k is tile row k / P of thread k % P, and reaches the others by shuffles. Every loop unrolls,
// so that register indices are constants.
#pragma once

#include "cuda/device/problem.cuh"
#include "cuda/engines/strip/team.cuh"

namespace bfly::cuda {

template <class G> struct StripLu {
    using T = typename G::T;
    static constexpr int N = G::N, P = G::P, R = G::R;

    const Team<G> &team;
    T a[R][N];
    T pivot_inverse[R];

    unsigned smallest = ~0U, largest = 0; // the keys of the pivots' magnitudes

    // Turns a into L and U.
    BFLY_DEVICE void factor() {
#pragma unroll
        for (int k = 0; k < N; k++) {
            const int I = k / P, owner = k % P;
            const T pivot = shuffle(a[I][k], owner, P), inverse = quick_reciprocal(pivot);
            smallest = min(smallest, key(abs1(pivot)));
            largest = max(largest, key(abs1(pivot)));
            if (owner == 0 || team.p == owner)
                pivot_inverse[I] = inverse;
            const bool below = team.p > owner;
            const T own = below ? mul(a[I][k], inverse) : T(0);
            if (owner < P - 1 && below)
                a[I][k] = own;
#pragma unroll
            for (int i = I + 1; i < R; i++)
                a[i][k] = mul(a[i][k], inverse);
#pragma unroll
            for (int j = 0; j < N; j++) { // for sm_100 on, nvcc would not unroll from k + 1
                if (j <= k)
                    continue;
                const T u = shuffle(a[I][j], owner, P);
                if (owner < P - 1)
                    a[I][j] = minus_product(a[I][j], own, u);
#pragma unroll
                for (int i = I + 1; i < R; i++)
                    a[i][j] = minus_product(a[i][j], a[i][k], u);
            }
        }
    }

    // t = U^-1 L^-1 t. A probe's entries are raised on the way, from a given row on.
    BFLY_DEVICE void substitute(T (&t)[R], int raised_from) const {
#pragma unroll
        for (int k = 0; k < N - 1; k++) {
            const int I = k / P, owner = k % P;
            const T x = shuffle(t[I], owner, P);
            if (owner < P - 1 && team.p > owner)
                t[I] = minus_product(t[I], a[I][k], x);
#pragma unroll
            for (int i = I + 1; i < R; i++)
                t[i] = minus_product(t[i], a[i][k], x);
        }
#pragma unroll
        for (int i = 0; i < R; i++)
            t[i] = raised_if(team.row(i) >= raised_from, t[i]);
#pragma unroll
        for (int k = N - 1; k >= 0; k--) {
            const int I = k / P, owner = k % P;
            const T own = mul(t[I], pivot_inverse[I]), x = shuffle(own, owner, P);
            if (owner == 0)
                t[I] = own;
            else if (team.p < owner)
                t[I] = minus_product(t[I], a[I][k], x);
#pragma unroll
            for (int i = 0; i < I; i++)
                t[i] = minus_product(t[i], a[i][k], x);
        }
    }

    // ||L^-T U^-T t||_1. Each unknown is zero until it is found, so a sum may run down a whole
    // column.
    BFLY_DEVICE typename G::Real transposed_solution_norm(const T (&t)[R]) const {
        const auto column_times = [&](int k, const T(&v)[R]) {
            T sum = T(0);
#pragma unroll
            for (int i = 0; i < R; i++)
                sum = bfly::fma(a[i][k], v[i], sum);
            return across_lanes<1, P>(sum, Sum{});
        };
        T u[R] = {}, w[R] = {};
#pragma unroll
        for (int k = 0; k < N; k++)
            if (const T known = column_times(k, u); team.p == k % P)
                u[k / P] = mul(t[k / P] - known, pivot_inverse[k / P]);
        typename G::Real norm = 0;
#pragma unroll
        for (int k = N - 1; k >= 0; k--)
            if (const T known = column_times(k, w); team.p == k % P) {
                w[k / P] = u[k / P] - known;
                norm += abs1(w[k / P]);
            }
        return across_lanes<1, P>(norm, Sum{});
    }
};

} // namespace bfly::cuda
