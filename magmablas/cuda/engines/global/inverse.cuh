// Solves with factors in global memory, for a few vectors at a time.
#pragma once

#include "cuda/engines/global/passes.cuh"

namespace bfly::cuda {

// The inverse of a scaled matrix, or of its transpose, as its factors give it.
template <class T> struct GlobalInverse {
    const Problem &problem;
    Factors<T> factors;
    const int route;
    const bool transposed;
    SolvingCrew<T> *const crew; // or null

    BFLY_DEVICE GlobalInverse(const Problem &of, Factors<T> stored, int by_route, bool transpose,
                              bool alone = false)
        : problem(of), factors(stored), route(by_route), transposed(transpose),
          crew(alone ? nullptr : SolvingCrew<T>::of(of)) {
        if (transposed)
            factors.transpose();
    }

    // One of the block's arrays of global_slots vectors. Number 0 is this struct's own.
    BFLY_DEVICE Matrix<T> vectors(int which) const {
        const int64_t array = static_cast<int64_t>(blockIdx.x) * scratch_arrays + which;
        return {reinterpret_cast<T *>(problem.scratch) + array * global_slots * problem.order, 1,
                problem.order};
    }

    template <bool Back> BFLY_DEVICE void mix(Matrix<T> t, int width) const {
        const Butterfly<T> butterfly = problem.butterfly<T>(Back != transposed);
        const int unit = problem.unit;
        for (int pass = 0; pass < butterfly_levels && route == BFLY_ROUTE_RBT; pass++) {
            const int level = Back ? butterfly_levels - 1 - pass : pass;
            __syncthreads();
            for (int j = threadIdx.x; j < problem.order; j += blockDim.x) {
                const int run = earlier_partner(j / unit, level, problem.order / unit);
                for (int c = 0; c < width && run >= 0; c++)
                    mix_pair<Back>(t(run * unit + j % unit, c), t(j, c), butterfly.phase(level, j));
            }
        }
    }

    // Brings `width` columns, given as in(i, c), to the form that the factors solve for.
    template <class In> BFLY_DEVICE void enter(int width, In in) const {
        const Matrix<T> t = vectors(0);
        __syncthreads();
        for (int k = threadIdx.x; k < problem.order; k += blockDim.x)
            for (int c = 0, i = factors.rows.origin[k]; c < width; c++)
                t(k, c) = i < problem.n ? in(i, c) : T(0);
        mix<false>(t, width);
    }

    // Then solves, with U alone if `half_done`, and calls out(j, c, value) with the result.
    template <class Out>
    BFLY_DEVICE void solve(int width, bool half_done, Out out, int raised = 0) const {
        const Matrix<T> t = vectors(0);
        substitute_in_global(factors.lu, transposed, problem.order, t, width, half_done, raised,
                             SharedSweep<T>{crew});
        mix<true>(t, width);
        __syncthreads();
        for (int k = threadIdx.x; k < problem.order; k += blockDim.x)
            for (int c = 0, j = factors.cols.origin[k]; c < width && j < problem.n; c++)
                out(j, c, t(k, c));
        __syncthreads();
    }
};

// v = A^-1 v, or A^-T v, for `width` vectors. It serves the rare steps, so it is a function, and
// takes none of its caller's registers.
template <class T>
__device__ __noinline__ void solve_in_place(const GlobalInverse<T> inverse, Matrix<T> v,
                                            int width) {
    inverse.enter(width, [&](int i, int c) { return v(i, c); });
    inverse.solve(width, false, [&](int j, int c, T value) { v(j, c) = value; });
}

} // namespace bfly::cuda
