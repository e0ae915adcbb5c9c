// The final routes by one thread, on its own stack. The kernels of the smallest systems end with
// this, since a launch to look for what they had left would take a tenth of their time.
#pragma once

#include "bfly/device/solver/final_routes.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

// Whether the kernel of this order, for a checked solve with one column, leaves no system.
__host__ __device__ constexpr bool finishes_alone(int order) {
    return order <= BFLY_ONE_LAUNCH_ORDER;
}

template <class T> struct GivenOperand : JobOperand<T> {
    BFLY_DEVICE GivenMatrix<T> matrix() const { return this->problem.template given<T>(this->s); }
    BFLY_DEVICE T a(int i, int j) const { return matrix()(i, j); }
};

// Gives system s its outcome. It is a function, so that it takes none of its caller's registers.
template <class T> __device__ __noinline__ void finish_alone(const Problem &problem, int64_t s) {
    PlainStore<T, BFLY_ONE_LAUNCH_ORDER> store;
    const PlainLu<T, BFLY_ONE_LAUNCH_ORDER, Lanes<1>> lu(Lanes<1>(), store, problem.n);
    Progress progress;
    const int route = FinalRoutes().solve(problem, lu, GivenOperand<T>{{problem, s}}, progress);
    progress.column = problem.job.nrhs;
    problem.report(s, progress, route);
}

// Reports a system that one thread speaks for, or finishes it.
template <class T, int Order, bool SingleRhs>
BFLY_DEVICE void report_or_finish(const Problem &problem, int64_t s, const Progress &progress,
                                  int route) {
    if constexpr (SingleRhs && finishes_alone(Order))
        if (rarely(progress.column == 0))
            return finish_alone<T>(problem, s);
    problem.report(s, progress, route);
}

} // namespace bfly::cuda
