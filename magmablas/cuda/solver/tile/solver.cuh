// The checked solver in one kernel: load, scale, transform, factor, solve, check.
#pragma once

#include "cuda/solver/tile/columns.cuh"
#include "cuda/solver/tile/stored.cuh"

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
        mix_tile(a, team.butterfly(problem, false), team.butterfly(problem, true), team.p, team.q);
    Elimination<G, J == Job::pivoted, false>{team, a}.run();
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
        if (active && problem.factoring && progress.column > 0)
            save_factors(
                team, problem.factors<T>(k), status,
                [&](int i, int j) { return team.store.lu(team.row(i), team.col(j)); },
                [&](int i) { return J == Job::pivoted ? team.store.row_origin[i] : i; });
    if (active && team.thread == 0)
        problem.report(s, progress, status.outcome, status.route);
}

// Takes each system of the list through partial pivoting.
template <class G> BFLY_DEVICE void pivot_all(const Problem &problem, const Worklist &list) {
    const Team<G> team{Team<G>::shared_store()};
    for (int at = team.number(); team.any_in_step(at < list.size()); at += team.count()) {
        solve_system<G, Job::pivoted>(problem, team, list[min(at, list.size() - 1)],
                                      at < list.size());
        team.sync();
    }
}

template <class G, Job J>
__global__ void __launch_bounds__(G::threads, G::resident_blocks)
    tile_solver(const __grid_constant__ Problem problem) {
    if constexpr (J == Job::pivoted) {
        pivot_all<G>(problem, Worklist(problem, static_cast<int64_t>(blockIdx.x) * problem.window));
    } else {
        allow_next_launch();
        const Team<G> team{Team<G>::shared_store()};
        const int64_t k = static_cast<int64_t>(blockIdx.x) * team.count() + team.number();
        solve_system<G, J>(problem, team, min(k, problem.job.count - 1), k < problem.job.count);
    }
}

} // namespace bfly::cuda
