// The wide engine's two long passes. Each has a task for every wide_rows rows, which one thread
// block takes in turn, or its crew shares.
#pragma once

#include "cuda/engines/global/wide_residual.cuh"
#include "cuda/engines/global/wide_solve.cuh"

namespace bfly::cuda {

template <class T> struct WideWork {
    enum Kind { sweep, residual } kind;
    int width;               // of the round
    ScaledSystem<T> system;  // a residual's
    Matrix<T, int> lower, t; // a sweep's: t = lower^-1 t
    int order;
    bool unit;
};

template <class T> struct WidePass {
    WideWork<T> work;
    Span rows;                         // in which its blocks start
    Counter solved;                    // a sweep's tasks, which end in their order
    unsigned errors[wide_slots], norm; // keys, which a residual raises
};
template <class T> using WideCrew = Crew<WidePass<T>>;

// The thread block's pass, or its task of the crew's. In shared memory it takes no registers.
template <class T> BFLY_DEVICE WidePass<T> &own_pass() {
    alignas(WidePass<T>) __shared__ char room[sizeof(WidePass<T>)];
    return *reinterpret_cast<WidePass<T> *>(room);
}

// This and the next are functions, which have all the registers to themselves.
template <class T> __device__ __noinline__ void take_sweep(const Counter *solved) {
    const WidePass<T> &pass = own_pass<T>();
    const Matrix<T, int> lower = pass.work.lower, t = pass.work.t;
    __builtin_assume(__isGlobal(lower.data));
    __builtin_assume(__isGlobal(t.data));
#pragma unroll 1
    for (int top = uniform(pass.rows.begin); top < uniform(pass.rows.end); top += wide_rows)
        WideRows<T>(lower, t, uniform(pass.work.order), top, uniform(pass.work.width))
            .solve(pass.work.unit, solved);
}

template <class T, bool Hermitian> __device__ __noinline__ void take_residual() {
    WidePass<T> &pass = own_pass<T>();
#pragma unroll 1
    for (int top = uniform(pass.rows.begin); top < uniform(pass.rows.end); top += wide_rows) {
        WideResidual<T, Hermitian> rows(pass.work.system, top, pass.work.width);
        rows.multiply();
        if (const unsigned norm = warp_max(rows.finish(pass.errors)); threadIdx.x % warp_size == 0)
            atomicMax(&pass.norm, norm);
    }
}

// It begins and ends with a barrier. `solved` is the crew's, if there is one.
template <class T> BFLY_DEVICE void take_own_pass(const Counter *solved) {
    __syncthreads();
    if (own_pass<T>().work.kind == WideWork<T>::sweep)
        take_sweep<T>(solved);
    else if (own_pass<T>().work.system.a.hermitian)
        take_residual<T, true>();
    else
        take_residual<T, false>();
    __syncthreads();
}

template <class T> struct TakeWideTask {
    BFLY_DEVICE void operator()(WidePass<T> &shared, int task) const {
        WidePass<T> &own = own_pass<T>();
        if (threadIdx.x == 0) {
            own.work = shared.work;
            own.rows = {task * wide_rows, task * wide_rows + 1};
            own.norm = 0;
        }
        if (threadIdx.x < wide_slots)
            own.errors[threadIdx.x] = 0;
        take_own_pass<T>(&shared.solved);
        if (own.work.kind == WideWork<T>::sweep)
            return shared.solved.publish();
        if (threadIdx.x < wide_slots) {
            atomicMax(shared.errors + threadIdx.x, own.errors[threadIdx.x]);
            atomicMax(&shared.norm, own.norm);
        }
    }
};

template <class T> __device__ __noinline__ const WidePass<T> &share_own_pass(WideCrew<T> *crew) {
    __syncthreads();
    return crew->share(own_pass<T>(), ceil_div(own_pass<T>().rows.end, wide_rows),
                       TakeWideTask<T>{});
}

// Returns the pass as its tasks have left it. It begins and ends with a barrier.
template <class T>
BFLY_DEVICE const WidePass<T> &run_pass(WideCrew<T> *crew, const WideWork<T> &work, int rows) {
    __syncthreads();
    if (threadIdx.x == 0)
        own_pass<T>() = {work, {0, rows}};
    if (crew)
        return share_own_pass(crew);
    take_own_pass<T>(nullptr);
    return own_pass<T>();
}

// The error is that of vector `own`.
template <class T>
BFLY_DEVICE ResidualMeasures find_residuals_by_products(WideCrew<T> *crew,
                                                        const ScaledSystem<T> &system, int width,
                                                        int own) {
    bool unsafe = false;
    for (int i = threadIdx.x; i < system.n; i += blockDim.x)
        unsafe |= !is_safe_exponent<double>(system.row_exponent[i]) ||
                  !is_safe_exponent<double>(system.col_exponent[i]);
    if (block_any(unsafe))
        return {NAN, NAN}; // which leaves the system to the global engine
    const WidePass<T> &done = run_pass<T>(crew, {WideWork<T>::residual, width, system}, system.n);
    return {from_key<float>(done.errors[own]), static_cast<float>(from_key<real_t<T>>(done.norm))};
}

// v = A^-1 v for `width` vectors, by way of as many `spare` ones. If the first is the probe, that
// many of its last entries are `raised` between the sweeps. It is a function, which has all the
// registers to itself, and it begins and ends with a barrier.
template <class T>
__device__ __noinline__ void solve_by_products(WideCrew<T> *crew, const GlobalInverse<T> inverse,
                                               T *v, T *spare, int width, int raised) {
    __builtin_assume(__isGlobal(v));
    __builtin_assume(__isGlobal(spare));
    const int order = inverse.problem.order;
    Matrix<T, int> lu = {inverse.factors.lu.data, 1, order}, t = {spare, 1, order};
    lu = inverse.transposed ? lu.transposed() : lu;
    carry_slots<false>(inverse, v, spare, width);
#pragma unroll 1
    for (int sweep = 0; sweep < 2; sweep++) {
        for (int i = threadIdx.x; !is_complex_v<T> && sweep == 1 && i < raised; i += blockDim.x)
            t(i, 0) = raised_if(true, t(i, 0));
        const bool unit = inverse.transposed == (sweep == 1);
        run_pass<T>(crew, {WideWork<T>::sweep, width, {}, lu, t, order, unit}, order);
        lu = {&lu(order - 1, order - 1), -lu.row, -lu.col};
        t = {&t(order - 1, 0), -t.row, t.col};
    }
    carry_slots<true>(inverse, v, spare, width);
}

} // namespace bfly::cuda
