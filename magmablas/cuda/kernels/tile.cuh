// Takes systems through the tile engine.
#pragma once

#include "bfly/device/checked.cuh"
#include "bfly/device/engines/tile/engine.cuh"
#include "cuda/device/worklist.cuh"
#include "cuda/engines/tile/operand.cuh"
#include "cuda/engines/tile/stored.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

// What the host needs to launch a kernel on this grid.
template <class G>
Kernel kernel_on(void (*solver)(Problem), void (*single_rhs)(Problem),
                 void (*raw)(RawProblem) = nullptr) {
    return {solver, single_rhs, raw,      G::N,
            G::P,   G::threads, G::teams, G::teams * store_stride<G>()};
}

// The same team, whose places the compiler must work out again. It would otherwise keep those of
// every step for the whole kernel, and spill them.
template <class G> BFLY_DEVICE Team<G> anew(const Team<G> &team) {
    return {team.store, opaque(team.in_block)};
}

// Takes the job's k-th system as far as this kernel can. A team that is not `active` only keeps
// in step.
template <class G, TileFactors Kind, bool SingleRhs>
BFLY_DEVICE void solve_in_tiles(const Problem &problem, const Team<G> &team, int64_t k,
                                bool active) {
    using T = typename G::T;
    using Operand = TileOperand<G, Kind == TileFactors::stored, SingleRhs>;
    using Engine = TileEngine<G, Kind, Operand, SingleRhs>;
    const int64_t s = bfly_job_system(&problem.job, k);
    Progress progress = Kind == TileFactors::pivoted && active ? problem.resume(s) : Progress{};
    int route = problem.route;
    bool usable = true;
    if (bfly_view_present(&problem.job.b) && team.q == 0 && team.p * G::R < problem.n)
        prefetch(&matrix_of<T>(problem.job.b, s)(team.p * G::R, 0));
    if constexpr (Kind == TileFactors::stored) {
        restore_factors(team, problem.factors<T>(k), problem.job.transposed);
        const FactorStatus status = *problem.factors<T>(k).status;
        route = status.route;
        progress.inherit(status);
        usable = bfly_can_reuse(problem.check, status.outcome);
        if (active && !bfly_has_answer(status.outcome) && team.thread == 0)
            give_up<T>(problem, s, progress, 0, 1, [](bool c) { return c; });
    } else {
        Engine::factor({{problem, s}, route}, Kind == TileFactors::pivoted ? anew(team) : team);
    }
    Engine engine({{problem, s}, route}, team);
    solve_checked(problem, engine, progress, active && usable);
    if (active && engine.attempt().storing && progress.column > 0)
        save_factors(
            team, problem.factors<T>(k), progress.status(route),
            [&](int i, int j) { return team.store.lu(team.row(i), team.col(j)); },
            [&](int i) { return Kind == TileFactors::pivoted ? team.store.row_origin[i] : i; });
    if (active && team.thread == 0)
        problem.report(s, progress, route);
}

// Takes each system of the list through partial pivoting.
template <class G> BFLY_DEVICE void pivot_all(const Problem &problem, const Worklist &list) {
    const Team<G> team{Team<G>::shared_store()};
    for (int at = team.number(); team.any_in_step(at < list.size()); at += team.count()) {
        solve_in_tiles<G, TileFactors::pivoted, false>(
            problem, anew(team), list[min(at, list.size() - 1)], at < list.size());
        team.sync();
    }
}

} // namespace bfly::cuda
