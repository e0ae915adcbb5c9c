// The wide engine's kernel of one scalar type (BFLY_TYPE). It decides nothing that is final: what
// it leaves, the global engine takes with the same factors.
#include "cuda/engines/global/wide.cuh"

#include "bfly/device/checked.cuh"
#include "cuda/device/worklist.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

template <class T>
__global__ void __launch_bounds__(max_global_threads, wide_blocks_per_sm(type_of<T>))
    solve_wide(const __grid_constant__ Problem problem) {
    if constexpr (compiled_with_fp64) {
        const auto solve = [&](int64_t k, int64_t s) {
            const Factors<T> factors = problem.factors<T>(k);
            const FactorStatus status = *factors.status;
            Progress progress = problem.resume(s);
            if (problem.reusing)
                progress.inherit(status);
            __syncthreads();
            const bool indefinite = !problem.reusing && status.route == BFLY_ROUTE_CHOLESKY &&
                                    !has_positive_pivots(factors, problem.n);
            if (bfly_can_reuse(problem.check, status.outcome) && !indefinite) {
                WideEngine<T> engine(problem,
                                     {problem, factors, status.route, problem.job.transposed, true},
                                     s, !problem.reusing);
                solve_checked(problem, engine, progress);
            }
            if (threadIdx.x == 0)
                problem.report(s, progress, status.route);
        };
        with_crew<WidePass<T>>(problem, TakeWideTask<T>{},
                               [&] { for_each_system(problem, solve); });
    }
}

template <> Kernel kernel_for<BFLY_TYPE, Family::wide>(int n) {
    using T = scalar_t<BFLY_TYPE>;
    constexpr size_t bytes =
        std::max(sizeof(typename WideProduct<T>::Ring), sizeof(typename WideRows<T>::Diagonal));
    return {solve_wide<T>, nullptr, nullptr, n, 0, max_global_threads, 1, bytes};
}

} // namespace bfly::cuda
