// The fragment kernels of one scalar type (BFLY_TYPE). They are empty where no card could use them.
#include "bfly/device/checked.cuh"
#include "cuda/device/worklist.cuh"
#include "cuda/engines/fragment/engine.cuh"
#include "cuda/engines/fragment/in_shared.cuh"
#include "cuda/engines/fragment/in_warp.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

using Scalar = scalar_t<BFLY_TYPE>;

template <class System>
BFLY_DEVICE void solve_in_fragments(const Problem &problem, const System &system, int64_t s,
                                    Progress progress) {
    FragmentEngine<System> engine(problem, system, s);
    solve_checked(problem, engine, progress);
    if (System::thread() == 0)
        problem.report(s, progress, problem.route);
}

// The registers of an SM are shared out in quarters.
template <class System, int Registers, int Warps>
__global__ void __launch_bounds__(Warps *warp_size, 16384 / (warp_size * Registers) * 4 / Warps)
    warp_solver(const __grid_constant__ Problem problem) {
    if constexpr (compiled_with_fp64) {
        allow_next_launch();
        const int warp = uniform_warp();
        const int64_t k = static_cast<int64_t>(blockIdx.x) * Warps + warp;
        if (k >= problem.job.count)
            return;
        const int64_t s = bfly_job_system(&problem.job, k);
        if (!System::holds_rhs)
            prefetch_rhs<typename System::T>(problem, s, System::thread());
        const System system(problem, dynamic_shared<typename System::Store>()[warp], s);
        solve_in_fragments(problem, system, s, {});
    }
}

template <class T, bool Large, bool SingleRhs, int Warps>
__global__ void __launch_bounds__(Warps *warp_size)
    shared_solver(const __grid_constant__ Problem problem) {
    if constexpr (compiled_with_fp64) {
        const auto solve = [&](int64_t, int64_t s) {
            const Progress progress = SingleRhs ? Progress{} : problem.resume(s);
            prefetch_rhs<T>(problem, s, threadIdx.x);
            const SharedSystem<T, Large, SingleRhs, Warps> system(problem,
                                                                  matrix_of<T>(problem.job.a, s));
            solve_in_fragments(problem, system, s, progress);
        };
        if constexpr (Large)
            for_each_system(problem, solve);
        else if (const int64_t s = bfly_job_system(&problem.job, blockIdx.x);
                 !problem.only_pending || block_any(problem.job.info[s] < 0))
            solve(blockIdx.x, s);
    }
}

template <int Row = 0> static Kernel warp_kernel(int n) {
    if constexpr (Row == BFLY_WARP_SHAPES) {
        return {};
    } else {
        constexpr bfly_warp_shape row = bfly_warp_shapes[Row];
        if constexpr (row.type == BFLY_TYPE) {
            using Held = std::conditional_t<row.wide, wide_t<Scalar>, work_t<Scalar>>;
            using Any = WarpSystem<Scalar, Held, row.order / fragment_order, false>;
            using Single = WarpSystem<Scalar, Held, row.order / fragment_order, true>;
            if (n <= row.order)
                return {warp_solver<Any, row.registers, row.warps>,
                        warp_solver<Single, row.registers, row.warps>,
                        nullptr,
                        row.order,
                        fragment_order,
                        row.warps * warp_size,
                        row.warps,
                        row.warps * sizeof(typename Any::Store)};
        }
        return warp_kernel<Row + 1>(n);
    }
}

// With all its factors in shared memory, which the host may spill.
template <bool Large, int Warps> static Kernel shared_kernel(int n) {
    const int warps = fragments_for(n), order = warps * fragment_order;
    if (warps > Warps)
        return {};
    return {shared_solver<Scalar, Large, false, Warps>,
            shared_solver<Scalar, Large, !Large, Warps>,
            nullptr,
            order,
            order >> butterfly_levels,
            warps * warp_size,
            1,
            fragment_vector_bytes<Scalar>(order) + warps * warps * sizeof(Slot<work_t<Scalar>>)};
}

template <> Kernel kernel_for<BFLY_TYPE, Family::warp_fragments>(int n) {
    return warp_kernel(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::shared_fragments>(int n) {
    return shared_kernel<false, bfly_shared_fragment_warps[BFLY_TYPE]>(n);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::large_fragments>(int n) {
    constexpr int most = largest_order(BFLY_ENGINE_SHARED_FRAGMENTS, BFLY_TYPE);
    return shared_kernel<true, fragments_for(most)>(n);
}

} // namespace bfly::cuda
