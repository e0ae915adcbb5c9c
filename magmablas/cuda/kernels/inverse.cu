// The kernels of one scalar type (BFLY_TYPE) that hold an inverse. They are empty before sm_80.
#include "bfly/device/checked.cuh"
#include "cuda/engines/inverse/engine.cuh"
#include "cuda/kernels/kernels.cuh"

namespace bfly::cuda {

// Hands down some of the thread block's systems after the k-th, untried. Returns the last of them.
BFLY_DEVICE int64_t pass_over(const Problem &problem, int64_t k, int setbacks) {
    const int64_t passed = int64_t{BFLY_FIRST_UNTRIED} << 2 * (setbacks - BFLY_SETBACKS_IN_A_ROW);
    const int64_t last = k + passed * gridDim.x, end = min(last + 1, problem.job.count);
#pragma unroll 1
    for (k += int64_t{threadIdx.x + 1} * gridDim.x; k < end; k += int64_t{blockDim.x} * gridDim.x)
        problem.report(bfly_job_system(&problem.job, k), {}, problem.route);
    return last;
}

// The grid is what the card holds at once, and a thread block fetches its next matrix meanwhile.
template <class Layout, int Blocks, bool SingleRhs>
__global__ void __launch_bounds__(Layout::threads, Blocks)
    inverse_solver(const __grid_constant__ Problem problem) {
    if constexpr (has_half_products(compiled_architecture)) {
        keep_tables<Layout>(problem);
        int setbacks = 0; // in a row
#pragma unroll 1
        for (int64_t k = blockIdx.x; k < problem.job.count; k += gridDim.x) {
            const int64_t s = bfly_job_system(&problem.job, k);
            InverseEngine<Layout, SingleRhs> engine(problem, s);
            Progress progress;
            engine.invert([&] {
                if (bfly_view_present(&problem.job.b) && threadIdx.x < problem.n)
                    prefetch(&matrix_of<typename Layout::T>(problem.job.b, s)(threadIdx.x, 0));
                if (k + gridDim.x < problem.job.count)
                    prefetch_matrix<Layout>(problem, bfly_job_system(&problem.job, k + gridDim.x));
            });
            solve_checked(problem, engine, progress);
            if (threadIdx.x == 0)
                problem.report(s, progress, problem.route);
            const bool slow = sizeof(typename Layout::Real) == sizeof(double) &&
                              progress.condition > BFLY_SLOW_CONDITION;
            setbacks = progress.column == 0 || slow ? setbacks + 1 : 0;
            if (rarely(setbacks >= BFLY_SETBACKS_IN_A_ROW))
                k = pass_over(problem, k, setbacks);
        }
    }
}

template <int Row = 0> static Kernel inverse_kernel(int n) {
    if constexpr (Row == BFLY_INVERSE_SHAPES) {
        return {};
    } else {
        constexpr bfly_inverse_shape row = bfly_inverse_shapes[Row];
        if constexpr (row.type == BFLY_TYPE) {
            using Layout = InverseLayout<scalar_t<BFLY_TYPE>, row.order / fragment_order,
                                         row.kept / fragment_order>;
            if (n <= row.order)
                return {inverse_solver<Layout, row.blocks, false>,
                        inverse_solver<Layout, row.blocks, true>,
                        nullptr,
                        row.order,
                        fragment_order,
                        Layout::threads,
                        1,
                        sizeof(typename Layout::Store),
                        row.blocks};
        }
        return inverse_kernel<Row + 1>(n);
    }
}

template <> Kernel kernel_for<BFLY_TYPE, Family::inverse>(int n) {
    return inverse_kernel(n);
}

} // namespace bfly::cuda
