// The checked solver's block kernels: the two ends of the blocked route, solves with stored
// factors, and the final routes, which alone declare a system singular, inaccurate or not finite.
#pragma once

#include "cuda/solver/block/columns.cuh"
#include "cuda/solver/block/lu.cuh"

namespace bfly::cuda {

template <class T>
__global__ void __launch_bounds__(max_block_threads, sizeof(T) > 8 ? 1 : 2)
    prepare(const __grid_constant__ Problem problem, Origin origin) {
    const Factors<T> factors = problem.factors<T>(blockIdx.x);
    const int64_t s = bfly_job_system(&problem.job, blockIdx.x);
    const Preparation<T> preparation = {problem, matrix_of<T>(problem.job.a, s), factors};
    const bool mixed = problem.route == BFLY_ROUTE_RBT;
    const int outcome = preparation.write_evenly(mixed) ? BFLY_SOLVED : preparation.run(mixed);
    if (threadIdx.x == 0)
        *factors.status = {problem.route, outcome};
    if (origin == Origin::fresh_with_columns)
        BlockColumns<T>(problem, {problem, factors, problem.route, false}, s, Attempt::unpivoted)
            .enter_first_round(problem.check);
}

template <class T>
__global__ void __launch_bounds__(streaming_threads_in_all)
    solve_factored(const __grid_constant__ Problem problem, Origin origin) {
    const bool fresh = origin != Origin::stored;
    for_each_system(problem, [&](int64_t k, int64_t s) {
        const Factors<T> factors = problem.factors<T>(k);
        const FactorStatus status = *factors.status;
        const bool without_a = !bfly_view_present(&problem.job.a);
        Progress progress = problem.resume(s);
        int outcome = status.outcome == BFLY_ILL_CONDITIONED ? BFLY_ILL_CONDITIONED : BFLY_SOLVED;
        __syncthreads();
        if (problem.can_use(status))
            outcome =
                BlockColumns<T>(problem, {problem, factors, status.route, problem.job.transposed},
                                s, without_a ? Attempt::last : Attempt::unpivoted,
                                origin == Origin::fresh_with_columns)
                    .solve(fresh && problem.check, progress, outcome);
        else if (!fresh && is_hopeless(status.outcome))
            outcome = problem.give_up<T>(s, status.outcome, progress, threadIdx.x, blockDim.x);
        if (threadIdx.x != 0)
            return;
        problem.report(s, progress, outcome, status.route);
        if (problem.factoring)
            factors.status->outcome = outcome;
    });
}

template <class T> BFLY_DEVICE bool rhs_is_finite(const Problem &problem, int64_t s, int first) {
    bool finite = true;
    for (int j = first; j < problem.job.nrhs && bfly_view_present(&problem.job.b); j++)
        for (int i = threadIdx.x; i < problem.n; i += blockDim.x)
            finite &= is_finite(problem.rhs<T>(s, i, j));
    return __syncthreads_and(finite);
}

// Scales, factors and solves on one pivoted route. Returns the outcome, unless columns are left.
template <class T>
BFLY_DEVICE int try_pivoting(const Problem &problem, const Factors<T> &factors, int64_t s,
                             int route, Progress &progress) {
    const bool last = route == BFLY_ROUTE_COMPLETE_PIVOTING;
    int outcome = Preparation<T>{problem, matrix_of<T>(problem.job.a, s), factors}.run(false);
    if (!rhs_is_finite<T>(problem, s, progress.column))
        outcome = BFLY_NOT_FINITE;
    if (outcome == BFLY_SOLVED) {
        const BlockElimination<T> elimination = {factors.lu.data, problem.order, problem.n,
                                                 problem.n};
        if (last)
            elimination.factor_completely(factors.rows.origin, factors.cols.origin);
        else
            elimination.factor(nullptr, factors.rows.origin);
        if (block_max(problem.n, 0, [&](int k) { return is_zero(factors.lu(k, k)) ? 1 : 0; }))
            outcome = BFLY_SINGULAR;
        // Where no probe follows to judge growth, n stands for the norm of the scaled matrix.
        if (!last && (outcome == BFLY_SINGULAR || !problem.check) &&
            problem.has_grown(largest_pivot(factors, problem.n), real_t<T>(problem.n)))
            return outcome;
    }
    if (outcome != BFLY_SOLVED)
        return problem.give_up<T>(s, outcome, progress, threadIdx.x, blockDim.x);
    return BlockColumns<T>(problem, {problem, factors, route, false}, s,
                           last ? Attempt::last : Attempt::pivoted)
        .solve(problem.check, progress, outcome);
}

// Gives the job's k-th system, of number s, its outcome.
template <class T>
BFLY_DEVICE void take_final_routes(const Problem &problem, int64_t k, int64_t s) {
    const Factors<T> factors =
        problem.factoring
            ? problem.factors<T>(k)
            : Factors<T>(problem.spare_factors + blockIdx.x * problem.factor_size, problem.order);
    Progress progress = problem.resume(s);
    FactorStatus status = {BFLY_ROUTE_PARTIAL_PIVOTING, BFLY_SOLVED};
#pragma unroll 1
    for (;; status.route++) {
        status.outcome = try_pivoting(problem, factors, s, status.route, progress);
        __syncthreads();
        if (progress.column == problem.job.nrhs)
            break;
    }
    if (threadIdx.x == 0) {
        *factors.status = status;
        problem.report(s, progress, status.outcome, status.route);
    }
}

template <class T>
__global__ void __launch_bounds__(max_block_threads, 2)
    solve_pivoted(const __grid_constant__ Problem problem) {
    for_each_system(problem, [&](int64_t k, int64_t s) { take_final_routes<T>(problem, k, s); });
}

} // namespace bfly::cuda
