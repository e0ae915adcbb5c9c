// Launches the kernels that work on matrices in global memory.
#pragma once

#include "cuda/solver/solver.cuh"

namespace bfly::cuda {

inline bool has_one_rhs(const Problem &problem) {
    return problem.check && problem.job.nrhs == 1 && bfly_view_present(&problem.job.b);
}

// A thread block takes `least` systems at a time; or, where it looks for the few that are pending,
// as many as leave the device enough blocks.
inline int window_for(const Problem &problem, int least, int64_t windows) {
    const int64_t share = problem.only_pending ? ceil_div(problem.job.count, windows * least) : 1;
    return static_cast<int>(std::min<int64_t>(share * least, max_window));
}

// Whether the wide engine takes the problem first, wherever the global engine has factors.
bool goes_wide(const Solver &solver, const Problem &problem);

// For the blocked LU, with a place in the job's factors for each system. Here and below, a `round`
// is all the systems that are on the device at a time, in any stream.
bfly_status prepare(const Solver &solver, bfly_context context, Problem problem, Origin origin,
                    int64_t round);

// With the job's factors. A checked solve with one column tries a kernel of its own first.
bfly_status solve_with_factors(const Solver &solver, bfly_context context, Problem problem,
                               Origin origin, int64_t round);

// Partial pivoting by the shared LU, in rounds of as many systems as the workspace holds.
bfly_status run_shared_lu(const Solver &solver, const Stage &stage, const Problem &problem);

// From the problem's route on.
bfly_status run_final_routes(const Solver &solver, const Problem &problem);

bfly_status run_rcond(const Solver &solver, const Problem &problem, void *rcond);

} // namespace bfly::cuda
