// The global engine's kernels of one scalar type (BFLY_TYPE).
#include "cuda/engines/global/crout.cuh"
#include "cuda/engines/global/measures.cuh"
#include "cuda/engines/global/panels.cuh"
#include "cuda/engines/global/raw.cuh"
#include "cuda/engines/global/trailing.cuh"
#include "cuda/kernels/final_routes.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

// Not inlined, so that it takes none of the registers of a block that is alone.
template <class T, class Crew>
__device__ __noinline__ int prepare_with(Crew *crew, const Problem &problem, int64_t s,
                                         Factors<T> factors) {
    return Preparation<T>{problem, matrix_of<T>(problem.job.a, s), factors}.run(
        problem.route == BFLY_ROUTE_RBT, *crew);
}

template <class T>
__global__ void __launch_bounds__(max_global_threads, sizeof(T) > 8 ? 1 : 2)
    prepare(const __grid_constant__ Problem problem, Origin origin) {
    const Factors<T> factors = problem.factors<T>(blockIdx.x * problem.parts);
    const int64_t s = bfly_job_system(&problem.job, blockIdx.x * problem.parts);
    const Preparation<T> preparation = {problem, matrix_of<T>(problem.job.a, s), factors};
    const bool mixed = problem.route == BFLY_ROUTE_RBT;
    int outcome = BFLY_SOLVED;
    if (auto *const crew = Crew<typename Preparation<T>::Pass>::of(problem); rarely(crew))
        outcome = prepare_with(crew, problem, s, factors);
    else if (problem.hermitian)
        write_hermitian(problem, preparation.a, factors, leaves_for(problem, origin));
    else if (!preparation.write_evenly(mixed))
        outcome = preparation.run(mixed);
    if (outcome < 0)
        return;
    if (threadIdx.x == 0)
        *factors.status = {problem.route, outcome, 0};
    if (origin == Origin::fresh_with_columns)
        GlobalEngine<T>(problem, {problem, factors, problem.route, false}, s, origin, false)
            .enter_first_round();
}

template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) factor_leaf(const CroutStep step) {
    if constexpr (compiled_with_fp64)
        DiagonalLeaf<T>(step, {step, true, false}).factor();
}

template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) solve_leaves(const CroutStep step) {
    if constexpr (compiled_with_fp64)
        solve_leaf<T>(step);
}

template <class T>
__global__ void __launch_bounds__(leaf_threads, 2) update_leaves(const CroutStep step) {
    if constexpr (compiled_with_fp64)
        update_trailing_leaf<T>(step);
}

// Without A no route can follow. The kernel for a single right-hand side takes no crew.
template <class T, bool SingleRhs>
__global__ void __launch_bounds__(streaming_threads_in_all)
    solve_factored(const __grid_constant__ Problem problem, Origin origin) {
    const auto solve = [&](int64_t k, int64_t s) {
        const Factors<T> factors = problem.factors<T>(k);
        const FactorStatus status = *factors.status;
        Progress progress = problem.resume(s);
        progress.inherit(status);
        __syncthreads();
        const bool indefinite = origin != Origin::stored && problem.hermitian &&
                                !has_positive_pivots(factors, problem.n);
        if (bfly_can_reuse(problem.check, status.outcome) && !indefinite) {
            GlobalEngine<T, false, SingleRhs> engine(
                problem, {problem, factors, status.route, problem.job.transposed, SingleRhs}, s,
                origin, !bfly_view_present(&problem.job.a));
            solve_checked(problem, engine, progress);
        }
        if (origin == Origin::stored && !bfly_has_answer(progress.outcome))
            give_up_in_block<T>(problem, s, progress);
        if (threadIdx.x != 0)
            return;
        problem.report(s, progress, status.route);
        if (problem.factoring)
            *factors.status = progress.status(status.route);
    };
    if constexpr (SingleRhs)
        for_each_system(problem, solve);
    else
        with_crew<SharedPass<T>>(problem, TakeTask<T>{}, [&] { for_each_system(problem, solve); });
}

// If the systems are `factored` by the shared LU, it takes that route alone. The parts of a system
// that come to one block share the factors of complete pivoting.
template <class T>
__global__ void __launch_bounds__(streaming_threads_in_all)
    solve_pivoted(const __grid_constant__ Problem problem, bool factored) {
    int64_t held = -1;
    const auto solve = [&](int64_t k, int64_t s) {
        const int64_t system = problem.parts > 1 ? static_cast<unsigned>(k) / problem.parts : k;
        const bool ready = factored || system == held;
        const bool sound = take_final_routes<T>(
            problem, s, factored ? problem.factors<T>(k) : own_factors<T>(problem, k), ready);
        held = sound && problem.route == BFLY_ROUTE_COMPLETE_PIVOTING ? system : -1;
    };
    with_crew<SharedPass<T>>(problem, TakeTask<T>{}, [&] { for_each_system(problem, solve); });
}

template <> const GlobalKernels &global_kernels<BFLY_TYPE>() {
    using T = scalar_t<BFLY_TYPE>;
    static const GlobalKernels kernels = {prepare<T>,
                                          factor_leaf<T>,
                                          solve_leaves<T>,
                                          update_leaves<T>,
                                          solve_panels<T>,
                                          solve_factored<T, false>,
                                          solve_factored<T, true>,
                                          solve_pivoted<T>,
                                          rcond<T>,
                                          logdet<T>,
                                          getrf<T>,
                                          getrs<T>};
    return kernels;
}

} // namespace bfly::cuda
