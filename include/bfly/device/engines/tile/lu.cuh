// LU of a matrix held in a team's registers, and substitution with the result.
//
// At step k the owners write column k of L and row k of U to their place in shared memory, and
// everyone updates their tile from there: column k + 1 first, so that the next step's pivot is
// under way during the rest. Register indices must be constants, so the steps go in stretches of Q,
// within which the pivot stays in tile row I and tile column J. Finished entries in those are
// updated like the rest, and never read again.
#pragma once

#include <type_traits>

#include "bfly/device/engines/tile/team.cuh"

namespace bfly::device::detail {

// Raw factors are LAPACK's: of any scale, with its choice of pivots, and past any zero pivot.
template <class G, bool Pivoting, bool Raw> struct Elimination {
    using T = typename G::T;
    using Rank = std::conditional_t<Raw, unsigned long long, unsigned>;
    static constexpr int R = G::R, C = G::C, P = G::P, Q = G::Q;
    static constexpr unsigned last_row = 127;

    const Team<G> &team;
    T (&a)[R][C];

    static BFLY_DEVICE T invert(T pivot) {
        if constexpr (Raw)
            return is_zero(pivot) ? T(1) : reciprocal(pivot);
        else // under pivoting a real one is rounded well, so that equal rows cancel as in LAPACK
            return Pivoting && !is_complex_v<T> ? reciprocal(pivot) : quick_reciprocal(pivot);
    }

    // Orders candidates by magnitude, then the earlier row first. The row is in the low bits.
    static BFLY_DEVICE Rank rank(T candidate, int row) {
        Rank bits = key(abs1(candidate));
        if constexpr (Raw)
            bits = __double_as_longlong(abs1(candidate));
        return (bits | last_row) - row;
    }

    template <int J> BFLY_DEVICE void publish_row(const T (&row)[C], int k) const {
#pragma unroll
        for (int j = J; j < C; j++)
            if (j > J || team.col(j) >= k)
                team.store.lu(k, team.col(j)) = row[j];
    }

    // Row k's multiplier goes where row k is about to go.
    template <int I, int J> BFLY_DEVICE void publish_column(int k, int pivot_row, T pivot) const {
        const T inverse = invert(pivot);
        if (team.p == 0)
            team.store.pivot_inverse[k] = inverse;
#pragma unroll
        for (int i = I; i < R; i++) {
            const int row = team.row(i);
            const bool wanted =
                Pivoting ? (i > I || row >= k) && row != pivot_row : i > I || row > k;
            if (wanted)
                team.store.lu(Pivoting && i == I && row == k ? pivot_row : row, k) =
                    mul(a[i][J], inverse);
        }
    }

    // In a team of several warps, only the warp with column k need look at it.
    template <int J> BFLY_DEVICE bool warp_has_column(int k) const {
        return G::size <= warp_size || team.warp == (k - J * Q) * P / warp_size;
    }

    template <int I, int J> BFLY_DEVICE void take_diagonal(int k) const {
        const T pivot = team.from(a[I][J], k - I * P);
        if (team.col(J) == k)
            publish_column<I, J>(k, k, pivot);
    }

    template <int I, int J> BFLY_DEVICE void choose_pivot(int k) const {
        Rank best = 0;
        T pivot = a[I][J];
#pragma unroll
        for (int i = I; i < R; i++) {
            const Rank own = i > I || team.row(i) >= k ? rank(a[i][J], team.row(i)) : 0;
            pivot = own > best ? a[i][J] : pivot;
            best = max(own, best);
        }
        if constexpr (G::size >= warp_size && !Raw)
            best = warp_max(team.col(J) == k ? best : 0);
        else
            best = team.group_max(best);
        const int pivot_row = last_row - (best & last_row);
        pivot = team.from(pivot, pivot_row % P);
        if (team.col(J) == k) {
            publish_column<I, J>(k, pivot_row, pivot);
            if (team.p == 0)
                team.store.swap[k] = pivot_row;
        }
    }

    // Row k has been published. The pivot row takes its place, and leaves it its registers.
    template <int I, int J> BFLY_DEVICE void swap_rows(int k, int pivot_row) const {
        Store<G> &store = team.store;
#pragma unroll
        for (int i = I; i < R; i++)
            if (team.row(i) == pivot_row)
#pragma unroll
                for (int j = J; j < C; j++)
                    if (j > J || team.col(j) >= k)
                        exchange(a[i][j], store.lu(k, team.col(j)));
#pragma unroll
        for (int first = 0; first < (J + 1) * Q; first += G::size)
            if (const int col = first + team.thread; col < k)
                exchange(store.lu(k, col), store.lu(pivot_row, col));
        if (!Raw && team.thread == G::size - 1)
            exchange(store.row_origin[k], store.row_origin[pivot_row]);
        team.sync();
    }

    // Applies step k to tile columns From to To - 1, given its multipliers.
    template <int I, int From, int To> BFLY_DEVICE void update(int k, const T (&l)[R]) const {
#pragma unroll
        for (int j = From; j < To; j++) {
            const T u = team.store.lu(k, team.col(j));
#pragma unroll
            for (int i = I; i < R; i++)
                a[i][j] = minus_product(a[i][j], l[i], u);
        }
    }

    // Applies step k - 1, and publishes step k.
    template <int I, int J> BFLY_DEVICE void step(int k) const {
        T l[R];
        if (J > 0 || k > 0) {
#pragma unroll
            for (int i = I; i < R; i++)
                l[i] = team.store.lu(team.row(i), k - 1);
            update<I, J, J + 1>(k - 1, l);
        }
        if (warp_has_column<J>(k)) {
            if constexpr (Pivoting)
                choose_pivot<I, J>(k);
            else
                take_diagonal<I, J>(k);
        }
        if (J > 0 || k > 0)
            update<I, J + 1, C>(k - 1, l);
        if (team.row(I) == k)
            publish_row<J>(a[I], k);
        team.sync();
        if constexpr (Pivoting) {
            const int pivot_row = team.store.swap[k];
            if (G::size > warp_size ? uniform(pivot_row) != k : team.any_in_step(pivot_row != k))
                swap_rows<I, J>(k, pivot_row);
        }
    }

    // Steps J Q onwards, up to `steps`. It leaves the team in sync.
    template <int J = 0> BFLY_DEVICE void run(int steps = G::N) const {
        constexpr int unroll = Pivoting || Raw ? 1 : G::unroll;
#pragma unroll unroll
        for (int k = J * Q; k < (J + 1) * Q; k++) {
            if (Raw && k >= steps)
                return;
            step<J * Q / P, J>(k);
        }
        if constexpr (J + 1 < C)
            run<J + 1>(steps);
    }
};

// One sweep of substitution through run K of a group's vector, and the runs beyond it. It has no
// branch, so that the loads of several steps can start together.
template <bool Forward, int K, class G>
BFLY_DEVICE void sweep(const Team<G> &team, typename G::T (&t)[G::R]) {
    using T = typename G::T;
    constexpr int P = G::P, low = Forward ? K : 0, high = Forward ? G::R : K + 1;
    constexpr int unroll = P < G::sweep_unroll ? P : G::sweep_unroll;
    const T inverse = team.store.pivot_inverse[team.row(K)];
    const T *column = &team.store.lu(team.p, K * P);
#pragma unroll unroll
    for (int step = 0; step < P; step++) {
        const int owner = Forward ? step : P - 1 - step;
        T entry[G::R];
#pragma unroll
        for (int i = low; i < high; i++)
            entry[i] = column[owner * Store<G>::ld + P * i];
        const T x = team.from(Forward ? t[K] : mul(t[K], inverse), owner);
        if constexpr (P > 1)
            t[K] = minus_product(t[K],
                                 (Forward ? team.p > owner : team.p < owner) ? entry[K] : T(0), x);
#pragma unroll
        for (int i = low; i < high; i++)
            if (i != K)
                t[i] = minus_product(t[i], entry[i], x);
    }
    if constexpr (!Forward)
        t[K] = mul(t[K], inverse);
    if constexpr (Forward ? K + 1 < G::R : K > 0)
        sweep<Forward, Forward ? K + 1 : K - 1>(team, t);
}

// t = U^-1 L^-1 t for each group's vector. The team's lanes all take part. A probe's entries are
// raised on the way, from a given row on.
template <class G>
BFLY_DEVICE void substitute(const Team<G> &team, typename G::T (&t)[G::R], int raised_from = G::N) {
    sweep<true, 0>(team, t);
#pragma unroll
    for (int i = 0; i < G::R; i++)
        t[i] = raised_if(team.row(i) >= raised_from, t[i]);
    sweep<false, G::R - 1>(team, t);
}

// v = L^-T U^-T v for one vector in shared memory, by the whole team. It is rare, so its loops stay
// rolled. It starts and ends in sync.
template <class G> BFLY_DEVICE void substitute_transposed(const Team<G> &team, typename G::T *v) {
    Store<G> &store = team.store;
#pragma unroll 1
    for (int k = 0; k < G::N; k++) {
        team.sync();
        const auto known = mul(v[k], store.pivot_inverse[k]);
#pragma unroll 1
        for (int i = k + 1 + team.thread; i < G::N; i += G::size)
            v[i] = minus_product(v[i], store.lu(k, i), known);
    }
    team.sync();
    for_each_index(team, [&](int k) { v[k] = mul(v[k], store.pivot_inverse[k]); });
#pragma unroll 1
    for (int k = G::N - 1; k >= 0; k--) {
        team.sync();
#pragma unroll 1
        for (int i = team.thread; i < k; i += G::size)
            v[i] = minus_product(v[i], store.lu(k, i), v[k]);
    }
}

// Brings LAPACK's factors of order n into the store, as substitute() needs them. If `lu` is a
// transpose, its diagonal belongs to the lower triangle, and is moved to the upper.
template <class G>
BFLY_DEVICE void load_factors(const Team<G> &team, Matrix<typename G::T> lu, int n,
                              bool transposed) {
    using T = typename G::T;
    Store<G> &store = team.store;
    T a[G::R][G::C];
    load_tile<G::P, G::Q>(a, lu, n, n, team.p, team.q, T(1));
    for_each_entry(team, [&](int i, int j, int row, int col) { store.lu(row, col) = a[i][j]; });
    team.sync();
    for_each_index(team, [&](int k) { store.pivot_inverse[k] = reciprocal(store.lu(k, k)); });
    team.sync();
    if (!transposed)
        return;
    for_each_entry(team, [&](int i, int j, int row, int col) {
        if (row != col)
            store.lu(row, col) =
                mul(a[i][j], row > col ? store.pivot_inverse[col] : store.lu(row, row));
    });
    team.sync();
}

} // namespace bfly::device::detail
