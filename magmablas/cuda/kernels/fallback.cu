// Every route after the first in one kernel, for small systems of one scalar type (BFLY_TYPE). It
// usually finds nothing pending, so what counts is that it is a single launch.
#include "cuda/kernels/final_routes.cuh"
#include "cuda/kernels/tile.cuh"

namespace bfly::cuda {

// To keep the build short there are only three grids, all with blocks of the same size.
template <class T> struct Fallback {
    static constexpr int registers = 255, threads = 128;
    using Small = Grid<T, 8, 2, 2, registers, 1, threads>;
    using Medium = Grid<T, 16, 4, 4, registers, 1, threads>;
    using Large = Grid<T, 32, 8, 4, registers, 1, threads>;
};

// Takes the block's pending systems through partial pivoting. Returns whether there were any.
template <class G> BFLY_DEVICE bool pivot_pending(const Problem &problem) {
    bool found = false;
    for_each_window(problem, [&](const Worklist &list) {
        found |= list.size() > 0;
        pivot_all<G>(problem, list);
    });
    return found;
}

// Not inlined, since the compiler takes much longer over all the routes as one function.
template <class T> __device__ __noinline__ void finish(const Problem &problem) {
    __syncthreads();
    for_each_system(problem, [&](int64_t k, int64_t s) {
        take_final_routes<T>(problem, s, own_factors<T>(problem, k), false);
    });
}

template <class T, class F = Fallback<T>>
__global__ void __launch_bounds__(F::threads) fall_back(const __grid_constant__ Problem problem) {
    await_previous_kernel();
    if (problem.n <= F::Small::N    ? pivot_pending<typename F::Small>(problem)
        : problem.n <= F::Medium::N ? pivot_pending<typename F::Medium>(problem)
                                    : pivot_pending<typename F::Large>(problem))
        finish<T>(problem);
}

template <> Kernel kernel_for<BFLY_TYPE, Family::fallback>(int n) {
    using T = scalar_t<BFLY_TYPE>;
    using F = Fallback<T>;
    return n <= F::Small::N    ? kernel_on<F::Small>(fall_back<T>, fall_back<T>)
           : n <= F::Medium::N ? kernel_on<F::Medium>(fall_back<T>, fall_back<T>)
           : n <= F::Large::N  ? kernel_on<F::Large>(fall_back<T>, fall_back<T>)
                               : Kernel{};
}

} // namespace bfly::cuda
