// The global engine's long passes, by one thread block or by its crew.
#pragma once

#include "cuda/engines/global/crew.cuh"
#include "cuda/engines/global/residual.cuh"

namespace bfly::cuda {

constexpr int crew_rows = 64;     // of a task
constexpr int crew_section = 256; // columns of a triangle that the leader solves with by itself

template <class T> struct SharedPass {
    enum Kind { update, residual, wide_residual } kind;
    int width; // of the vectors; for a wide residual, the number of the one
    ScaledSystem<T> system;
    T *noise;
    float eps;
    Matrix<T> lower, t; // an update's, from the section's first row and column
    int rows;
    unsigned errors[global_slots], norm; // keys, which the tasks raise
};
template <class T> using SolvingCrew = Crew<SharedPass<T>>;

// Takes the section's columns of `lower` times its rows of t from some rows of t below them. A few
// lanes share a row.
template <class T> BFLY_DEVICE void update_below_section(const SharedPass<T> &pass, int top) {
    constexpr int rows = crew_rows * warp_size / streaming_threads_in_all, batch = 16;
    const int lane = threadIdx.x % warp_size,
              i = top + threadIdx.x / warp_size * rows + lane % rows;
    const Matrix<T> lower = pass.lower, t = pass.t;
    const int width = pass.width, last = pass.rows - 1;
    T sum[global_slots] = {};
#pragma unroll 1
    for (int first = lane / rows * batch; first < crew_section; first += warp_size / rows * batch) {
        T l[batch];
        load_row(l, &lower(min(i, last), first), lower.col);
#pragma unroll
        for (int c = 0; c < global_slots; c++)
#pragma unroll
            for (int k = 0; k < batch && c < width; k++)
                sum[c] = bfly::fma(l[k], t(first + k, c), sum[c]);
    }
#pragma unroll
    for (int c = 0; c < global_slots; c++)
        if (const T all = across_lanes<rows, warp_size>(sum[c], Sum{});
            c < width && lane < rows && i <= last)
            t(i, c) = t(i, c) - all;
}

// The error is that of `own_column`.
template <class T>
BFLY_DEVICE ResidualMeasures find_residuals(const ScaledSystem<T> &system, int width,
                                            int own_column) {
    return width <= 1 ? find_residuals<1>(system, width, own_column)
                      : find_residuals<global_slots>(system, width, own_column);
}

template <class T> __device__ __noinline__ void take_task(SharedPass<T> &pass, int task) {
    if (pass.kind == pass.update)
        return update_below_section(pass, crew_section + task * crew_rows);
    ScaledSystem<T> system = pass.system;
    system.top = task * crew_rows;
    system.end = min(system.top + crew_rows, system.n);
    const ResidualMeasures measures =
        pass.kind == pass.residual
            ? find_residuals(system, pass.width, threadIdx.x)
            : ResidualMeasures{find_wide_residual(system, pass.width, pass.eps, pass.noise), 0};
    if (threadIdx.x < global_slots) {
        atomicMax(pass.errors + threadIdx.x, key(measures.error));
        atomicMax(&pass.norm, key(measures.norm));
    }
}

template <class T> struct TakeTask {
    BFLY_DEVICE void operator()(SharedPass<T> &pass, int task) const { take_task(pass, task); }
};

template <class T>
__device__ __noinline__ ResidualMeasures share_pass(SolvingCrew<T> *crew, const SharedPass<T> &pass,
                                                    int rows, int own_column) {
    const SharedPass<T> &done = crew->share(pass, ceil_div(rows, crew_rows), TakeTask<T>{});
    return {own_column < 0 ? 0 : from_key<float>(done.errors[own_column]),
            from_key<float>(done.norm)};
}

template <class T>
BFLY_DEVICE ResidualMeasures residual_pass(SolvingCrew<T> *crew, const ScaledSystem<T> &system,
                                           int width, int own_column) {
    if (rarely(crew))
        return share_pass<T>(crew, {SharedPass<T>::residual, width, system}, system.n, own_column);
    return find_residuals(system, width, own_column);
}

template <class T>
BFLY_DEVICE float wide_residual_pass(SolvingCrew<T> *crew, const ScaledSystem<T> &system, int c,
                                     float eps, T *noise) {
    if (rarely(crew))
        return share_pass<T>(crew, {SharedPass<T>::wide_residual, c, system, noise, eps}, system.n,
                             0)
            .error;
    return find_wide_residual(system, c, eps, noise);
}

// Forward substitution, as solve_lower() does it.
template <class T> struct SharedSweep {
    SolvingCrew<T> *crew;

    BFLY_DEVICE void operator()(Matrix<T> lower, bool unit, int n, Matrix<T> t, int width) const {
#pragma unroll 1
        for (;; n -= crew_section) {
            const bool whole = !crew || n <= crew_section;
            solve_lower(lower, unit, whole ? n : crew_section, t, width);
            if (!rarely(!whole))
                return;
            share_pass<T>(crew, {SharedPass<T>::update, width, {}, nullptr, 0, lower, t, n},
                          n - crew_section, -1);
            lower = corner(lower, crew_section, crew_section);
            t = corner(t, crew_section, 0);
        }
    }
};

} // namespace bfly::cuda
