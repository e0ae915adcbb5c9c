// The checked solver in one kernel: load, scale, transform, factor, solve, check.
#pragma once

#include "cuda/solver/tile/columns.cuh"

namespace bfly::cuda {

template <class G, Job J>
BFLY_DEVICE void factor_system(const Problem &problem, const Team<G> &team, int64_t s) {
    using T = typename G::T;
    T a[G::R][G::C];
    load_tile<G::P, G::Q>(a, matrix_of<T>(problem.job.a, s), problem.n, problem.n, team.p, team.q,
                          T(1));
    scale_rows(team, a);
    scale_columns(team, a);
    if constexpr (J == Job::pivoted)
        for_each_index(team, [&](int i) { team.store.row_origin[i] = i; });
    else if (problem.route == BFLY_ROUTE_RBT)
        mix_tile(a, Butterfly<T>{problem.butterfly<T>(false).phases, G::N, G::P},
                 Butterfly<T>{problem.butterfly<T>(true).phases, G::N, G::P}, team.p, team.q);
    Elimination<G, J == Job::pivoted, false>{team, a}.run();
}

template <class G, Job J>
BFLY_DEVICE void save_factors(const Team<G> &team, Factors<typename G::T> factors) {
    using Real = typename G::Real;
    Store<G> &store = team.store;
    for_each_entry(team, [&](int, int, int row, int col) {
        factors.lu.data[row + col * G::N] = store.lu(row, col);
    });
    for_each_index(team, [&](int i) {
        factors.rows.exponent[i] = key_exponent<Real>(key(store.row_scale[i]));
        factors.cols.exponent[i] = key_exponent<Real>(key(store.col_scale[i]));
        factors.rows.origin[i] = J == Job::pivoted ? store.row_origin[i] : i;
        factors.cols.origin[i] = i;
    });
}

template <class G>
BFLY_DEVICE void restore_factors(const Team<G> &team, Factors<typename G::T> factors,
                                 bool transposed) {
    using Real = typename G::Real;
    Store<G> &store = team.store;
    if (transposed)
        factors.transpose();
    for_each_index(team, [&](int i) {
        store.row_scale[i] = safe_power_of_two<Real>(factors.rows.exponent[i]);
        store.col_scale[i] = safe_power_of_two<Real>(factors.cols.exponent[i]);
        store.row_origin[i] = factors.rows.origin[i];
        store.col_origin[i] = factors.cols.origin[i];
    });
    load_factors(team, factors.lu, G::N, transposed);
}

// Takes the job's k-th system as far as this kernel can. A team that is not `active` only keeps
// the others company.
template <class G, Job J>
BFLY_DEVICE void solve_system(const Problem &problem, const Team<G> &team, int64_t k, bool active) {
    using T = typename G::T;
    const int64_t s = bfly_job_system(&problem.job, k);
    Progress progress = J == Job::pivoted && active ? problem.resume(s) : Progress{};
    FactorStatus status = {problem.route, problem.check ? BFLY_SOLVED : BFLY_UNCHECKED};
    bool usable = true;
    if (bfly_view_present(&problem.job.b) && team.q == 0 && team.p * G::R < problem.n)
        prefetch(&matrix_of<T>(problem.job.b, s)(team.p * G::R, 0));
    if constexpr (J == Job::stored) {
        restore_factors(team, problem.factors<T>(k), problem.job.transposed);
        status = *problem.factors<T>(k).status;
        usable = problem.can_use(status);
        if (active && is_hopeless(status.outcome))
            problem.give_up<T>(s, status.outcome, progress, team.thread, G::size);
        else if (!problem.check)
            status.outcome = BFLY_UNCHECKED;
    } else {
        factor_system<G, J>(problem, team, s);
    }
    status.outcome = TileColumns<G, J>(problem, team, s, status.route)
                         .solve(active && usable, progress, status.outcome);
    if constexpr (J != Job::stored)
        if (active && problem.factoring && progress.column > 0) {
            save_factors<G, J>(team, problem.factors<T>(k));
            if (team.thread == 0)
                *problem.factors<T>(k).status = status;
        }
    if (active && team.thread == 0)
        problem.report(s, progress, status.outcome, status.route);
}

template <class G, Job J>
__global__ void __launch_bounds__(G::threads, G::resident_blocks)
    tile_solver(const __grid_constant__ Problem problem) {
    if constexpr (J == Job::pivoted) {
        const Team<G> team{Team<G>::shared_store()};
        const Worklist list(problem, static_cast<int64_t>(blockIdx.x) * problem.window);
        for (int at = team.number(); team.any_in_step(at < list.size()); at += G::teams) {
            solve_system<G, J>(problem, team, list[min(at, list.size() - 1)], at < list.size());
            team.sync();
        }
    } else {
        // Without pivots, a team of one indexes its store by constants, so registers can hold it.
        Store<G> own;
        const Team<G> team{J == Job::unpivoted && G::size == 1 ? own : Team<G>::shared_store()};
        const int64_t k = static_cast<int64_t>(blockIdx.x) * G::teams + team.number();
        solve_system<G, J>(problem, team, min(k, problem.job.count - 1), k < problem.job.count);
    }
}

} // namespace bfly::cuda
