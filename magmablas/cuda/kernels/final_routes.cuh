// Takes a system along the final routes, partial and then complete pivoting, in the global engine.
// These alone declare a fresh matrix singular, inaccurate or not finite.
#pragma once

#include "bfly/device/checked.cuh"
#include "cuda/device/worklist.cuh"
#include "cuda/engines/global/engine.cuh"
#include "cuda/engines/global/lu.cuh"

namespace bfly::cuda {

template <class T>
BFLY_DEVICE void give_up_in_block(const Problem &problem, int64_t s, Progress &progress) {
    give_up<T>(problem, s, progress, threadIdx.x, blockDim.x, [](bool c) { return block_any(c); });
}

// Where the thread block is to factor the job's k-th system.
template <class T> BFLY_DEVICE Factors<T> own_factors(const Problem &problem, int64_t k) {
    return problem.factoring ? problem.factors<T>(k)
                             : Factors<T>(problem.spare_factors + blockIdx.x * problem.factor_size,
                                          problem.order);
}

// Scales and factors on one route. Returns what scaling found.
template <class T>
BFLY_DEVICE int factor_pivoted(const Problem &problem, const Factors<T> &factors, int64_t s,
                               bool completely) {
    const int outcome =
        Preparation<T, GivenMatrix<T>>{problem, problem.given<T>(s), factors}.run(false);
    if (outcome != BFLY_SOLVED)
        return outcome;
    const int n = problem.n;
    const GlobalLu<T> lu = {factors.lu.data, problem.order, n, n, problem.fast_fp64};
    if (completely)
        lu.factor_completely(factors.rows.origin, factors.cols.origin);
    else
        lu.factor(nullptr, factors.rows.origin);
    return BFLY_SOLVED;
}

// Returns the matrix's outcome, or -1 to hand it down.
template <class T>
BFLY_DEVICE int pivots_outcome(const Factors<T> &factors, int n, bool completely) {
    if (!block_max(n, 0, [&](int k) { return is_zero(factors.lu(k, k)) ? 1 : 0; }))
        return BFLY_SOLVED;
    const bool grown = bfly_has_grown(bfly_norm_bound(n), largest_pivot(factors, n));
    return grown && !completely ? -1 : BFLY_SINGULAR;
}

// Whether the columns that are left are finite. If not, no route need be tried.
template <class T> BFLY_DEVICE bool rhs_is_finite(const Problem &problem, int64_t s, int first) {
    bool finite = true;
    for (int j = first; j < problem.job.nrhs && bfly_view_present(&problem.job.b); j++)
        for (int i = threadIdx.x; i < problem.n; i += blockDim.x)
            finite &= is_finite(problem.rhs<T>(s, i, j));
    return __syncthreads_and(finite);
}

// Gives system s its outcome, from the problem's route on; or, if that route's factors are `ready`,
// takes it alone. Returns whether the factors are left fit for other columns.
template <class T>
BFLY_DEVICE bool take_final_routes(const Problem &problem, int64_t s, const Factors<T> &factors,
                                   bool ready) {
    Progress progress = problem.resume(s);
    const bool finite = rhs_is_finite<T>(problem, s, progress.column);
    int route = problem.route, outcome;
#pragma unroll 1
    for (;; route++) {
        const bool last = route == BFLY_ROUTE_COMPLETE_PIVOTING;
        outcome = !finite  ? BFLY_NOT_FINITE
                  : !ready ? factor_pivoted(problem, factors, s, last)
                  : last   ? BFLY_SOLVED
                           : factors.status->outcome;
        if (outcome == BFLY_SOLVED)
            outcome = pivots_outcome(factors, problem.n, last);
        progress.outcome = bfly_worse(progress.outcome, outcome);
        if (outcome == BFLY_SOLVED) {
            GlobalEngine<T, true> engine(problem, {problem, factors, route, false}, s,
                                         Origin::fresh, last);
            solve_checked(problem, engine, progress);
        }
        if (!bfly_has_answer(progress.outcome))
            give_up_in_block<T>(problem, s, progress);
        __syncthreads();
        if (progress.column == problem.job.nrhs || ready)
            break;
    }
    if (threadIdx.x == 0) {
        if (problem.factoring)
            *factors.status = progress.status(route);
        problem.report(s, progress, route);
    }
    return outcome == BFLY_SOLVED;
}

} // namespace bfly::cuda
