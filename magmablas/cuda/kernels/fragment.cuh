// Takes systems through the fragment engine. The kernels are empty where no card could use them.
#pragma once

#include "bfly/device/checked.cuh"
#include "cuda/device/worklist.cuh"
#include "cuda/engines/fragment/engine.cuh"
#include "cuda/engines/fragment/in_shared.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

template <class System>
BFLY_DEVICE void solve_in_fragments(const Problem &problem, const System &system, int64_t s,
                                    Progress progress) {
    FragmentEngine<System> engine(problem, system, s);
    bool usable = true;
    if constexpr (System::hermitian)
        usable = system.is_definite();
    solve_checked(problem, engine, progress, usable);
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
        if (System::runs > 3 && threadIdx.x == 0) // smaller ones have warps enough to hide a load
            problem.prefetch_later<typename System::T>(k, Warps);
        if (!System::holds_rhs)
            for (int first = 0; first < System::runs * fragment_order; first += warp_size)
                prefetch_rhs<typename System::T>(problem, s, first + System::thread());
        const System system(problem, dynamic_shared<typename System::Store>()[warp], s);
        solve_in_fragments(problem, system, s, {});
    }
}

template <class T, bool Large, bool SingleRhs, int Warps, bool Hermitian = false>
__global__ void __launch_bounds__(Warps *warp_size)
    shared_solver(const __grid_constant__ Problem problem) {
    if constexpr (compiled_with_fp64) {
        const auto solve = [&](int64_t k, int64_t s) {
            if (threadIdx.x == 0)
                problem.prefetch_later<T>(k);
            const Progress progress = SingleRhs ? Progress{} : problem.resume(s);
            prefetch_rhs<T>(problem, s, threadIdx.x);
            const SharedSystem<T, Large, SingleRhs, Warps, Hermitian> system(
                problem, matrix_of<T>(problem.job.a, s));
            solve_in_fragments(problem, system, s, progress);
        };
        if constexpr (Large)
            for_each_system(problem, solve);
        else if (const int64_t s = bfly_job_system(&problem.job, blockIdx.x);
                 !problem.only_pending || block_any(problem.job.info[s] < 0))
            solve(blockIdx.x, s);
    }
}

// The smallest kernel with its factors in a warp, for System<T, Held, fragments, SingleRhs>.
template <template <class, class, int, bool> class System, bfly_type Type, bool Hermitian,
          int Row = 0>
Kernel warp_kernel(int n) {
    if constexpr (Row == BFLY_WARP_SHAPES) {
        return {};
    } else {
        constexpr bfly_warp_shape row = bfly_warp_shapes[Row];
        if constexpr (row.type == Type && row.hermitian == Hermitian) {
            using T = scalar_t<Type>;
            using Held = std::conditional_t<row.wide, wide_t<T>, work_t<T>>;
            using Any = System<T, Held, row.order / fragment_order, false>;
            using Single = System<T, Held, row.order / fragment_order, true>;
            Kernel kernel = {};
            kernel.solver = warp_solver<Any, row.registers, row.warps>;
            if constexpr (row.single_registers > 0)
                kernel.single_rhs = warp_solver<Single, row.single_registers, row.warps>;
            kernel.order = row.order;
            kernel.unit = fragment_order;
            kernel.threads = row.warps * warp_size;
            kernel.systems = row.warps;
            kernel.shared_bytes = row.warps * sizeof(typename Any::Store);
            if (n <= row.order)
                return kernel;
        }
        return warp_kernel<System, Type, Hermitian, Row + 1>(n);
    }
}

// With all its factors in shared memory, which the host may spill.
template <class T>
Kernel on_block(void (*solver)(Problem), void (*single_rhs)(Problem), int n, int most_warps) {
    const int warps = fragments_for(n), order = warps * fragment_order;
    if (warps > most_warps)
        return {};
    return {solver,
            single_rhs,
            nullptr,
            order,
            order >> butterfly_levels,
            warps * warp_size,
            1,
            fragment_vector_bytes<T>(order) + warps * warps * sizeof(Slot<work_t<T>>)};
}

} // namespace bfly::cuda
