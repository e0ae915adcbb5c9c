// Takes systems through the Cholesky engine.
#pragma once

#include "bfly/device/checked.cuh"
#include "cuda/device/worklist.cuh"
#include "cuda/engines/cholesky/stored.cuh"

namespace bfly::cuda {

// Solves the job's k-th system, keeps its factors, or solves with stored ones. It leaves a matrix
// that is not definite, and stored factors of another route, to the global engine. A team whose
// `own` it is not only keeps in step.
template <class Block, bool SingleRhs>
BFLY_DEVICE void solve_by_cholesky(const Problem &problem, int64_t k, bool own) {
    using Shape = typename Block::Shape;
    using T = typename Shape::T;
    const int64_t s = bfly_job_system(&problem.job, k);
    const bool checked = SingleRhs || problem.check;
    const bool stored = !SingleRhs && problem.reusing, storing = !SingleRhs && problem.factoring;
    const auto group = Block::group();
    const Cholesky<Shape> factors(group, Block::store(), problem.n);
    Progress progress = !SingleRhs && own ? problem.resume(s) : Progress{};
    bool usable = own;

    if (checked || !stored)
        start_copy_of_a(factors, matrix_of<T>(problem.job.a, s));
    if (bfly_view_present(&problem.job.b) && group.rank < problem.n)
        prefetch(&matrix_of<T>(problem.job.b, s)(group.rank, 0));
    if (stored) {
        const FactorStatus status = *problem.factors<T>(k).status;
        usable &= status.route == BFLY_ROUTE_CHOLESKY && bfly_can_reuse(checked, status.outcome);
        if (usable)
            progress.inherit(status);
        restore_cholesky(factors, problem.factors<T>(k));
    }
    finish_copies();
    factors.complete();
    if (!stored)
        factors.factor();

    const JobOperand<T> operand = {problem, s};
    CholeskyEngine<Shape, JobOperand<T>, SingleRhs> engine(
        factors, operand, checked, storing, !stored, [&](int i) {
            return stored ? problem.factors<T>(k).rows.exponent[i]
                          : diagonal_exponent(factors.store, i);
        });
    solve_checked(problem, engine, progress, usable && engine.is_definite());
    if (storing)
        save_cholesky(factors, problem.factors<T>(k), progress.status(BFLY_ROUTE_CHOLESKY),
                      progress.column > 0);
    if (own && group.rank == 0)
        problem.report(s, progress, BFLY_ROUTE_CHOLESKY);
}

template <class Block, bool SingleRhs>
__global__ void __launch_bounds__(Block::threads, Block::resident_blocks)
    cholesky_solver(const __grid_constant__ Problem problem) {
    allow_next_launch();
    if constexpr (SingleRhs)
        solve_by_cholesky<Block, true>(problem, min(Block::system(), problem.job.count - 1),
                                       Block::system() < problem.job.count);
    else
        for_each_window(problem, [&](const Worklist &list) {
            for (int at = Block::team(); Block::group().any_in_step(at < list.size());
                 at += Block::team_count()) {
                solve_by_cholesky<Block, false>(problem, list[min(at, list.size() - 1)],
                                                at < list.size());
                Block::group().sync();
            }
        });
}

} // namespace bfly::cuda
