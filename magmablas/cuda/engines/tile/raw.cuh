// LAPACK's getrf and getrs on the solver's elimination and substitution, with no scaling or check.
#pragma once

#include "bfly/device/engines/tile/lu.cuh"
#include "cuda/device/raw.cuh"

namespace bfly::cuda {

template <class G, bool Pivoting>
BFLY_DEVICE void raw_factor(const RawProblem &problem, const Team<G> &team, int64_t s,
                            bool active) {
    using T = typename G::T;
    const Matrix<T> lu = matrix_of<T>(problem.lu, s);
    const int steps = min(problem.m, problem.n);
    T a[G::R][G::C];
    // An idle team reads nothing, since another is writing its matrix.
    load_tile<G::P, G::Q>(a, lu, active ? problem.m : 0, problem.n, team.p, team.q, T(0));
    Elimination<G, Pivoting, true>{team, a}.run(steps);
    if (!active)
        return;
    for_each_entry(team, [&](int, int, int row, int col) {
        if (row < problem.m && col < problem.n)
            lu(row, col) = team.store.lu(row, col);
    });
    if constexpr (Pivoting)
        for (int k = team.thread; k < steps; k += G::size)
            matrix_of<int>(problem.pivots, s).data[k] = team.store.swap[k] + 1;
}

// Turns LAPACK's interchanges into the store's row_origin.
template <class G>
BFLY_DEVICE void load_pivots(const RawProblem &problem, const Team<G> &team, int64_t s) {
    Store<G> &store = team.store;
    const bool pivoted = bfly_view_present(&problem.pivots);
    for_each_index(team, [&](int i) {
        store.row_origin[i] = i;
        store.swap[i] = pivoted && i < problem.n
                            ? pivot_row(matrix_of<int>(problem.pivots, s).data, i, problem.n)
                            : i;
    });
    team.sync();
    for (int k = 0; pivoted && team.thread == 0 && k < problem.n; k++)
        exchange(store.row_origin[k], store.row_origin[store.swap[k]]);
}

template <class G>
BFLY_DEVICE void raw_solve(const RawProblem &problem, const Team<G> &team, int64_t s, bool active) {
    using T = typename G::T;
    const bool transposed = problem.op != BFLY_NO_TRANS, conjugate = problem.op == BFLY_CONJ_TRANS;
    const Matrix<T> lu = matrix_of<T>(problem.lu, s), x = matrix_of<T>(problem.x, s);
    load_pivots(problem, team, s);
    load_factors(team, transposed ? lu.transposed() : lu, problem.n, transposed);
    for (int first = 0; first < problem.nrhs; first += G::Q) {
        const int column = first + team.q;
        const bool solving = active && column < problem.nrhs;
        if (G::size > 1 && !__any_sync(whole_warp, solving))
            break;
        T t[G::R];
#pragma unroll
        for (int i = 0; i < G::R; i++) {
            const int row = transposed ? team.row(i) : team.store.row_origin[team.row(i)];
            t[i] = T(row == column ? 1 : 0);
            if (solving && row < problem.n && bfly_view_present(&problem.b))
                t[i] = conj_if(conjugate, x(row, column));
            else if (row >= problem.n)
                t[i] = T(0);
        }
        substitute(team, t);
#pragma unroll
        for (int i = 0; i < G::R; i++)
            if (solving && team.row(i) < problem.n)
                x(transposed ? team.store.row_origin[team.row(i)] : team.row(i), column) =
                    conj_if(conjugate, t[i]);
    }
}

} // namespace bfly::cuda
