// Shuffles and reductions over a warp or a thread block. Every lane of a warp takes part in each.
#pragma once

#include "bfly/complex/core.h"
#include "bfly/device/arch/ptx.cuh"

namespace bfly::device::detail {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;

template <class Int> __host__ __device__ constexpr Int ceil_div(Int a, Int b) {
    return (a + b - 1) / b;
}

// `value` of lane `from` in this lane's aligned group of `width` lanes.
template <class T> BFLY_DEVICE T shuffle(T value, int from, int width = warp_size) {
    if constexpr (is_complex_v<T>)
        return T(shuffle(value.real(), from, width), shuffle(value.imag(), from, width));
    else
        return width == 1 ? value : __shfl_sync(whole_warp, value, from, width);
}

// A value that is the same in all lanes. The shuffle tells the compiler that a branch on it cannot
// divide a warp.
BFLY_DEVICE int uniform(int value) {
    return shuffle(value, 0);
}

// The warp's number.
BFLY_DEVICE int uniform_warp() {
    return uniform(static_cast<int>(threadIdx.x / warp_size));
}

template <class T> BFLY_DEVICE T shuffle_xor(T value, int mask) {
    return __shfl_xor_sync(whole_warp, value, mask);
}
template <class Real> BFLY_DEVICE complex<Real> shuffle_xor(complex<Real> value, int mask) {
    return {shuffle_xor(value.real(), mask), shuffle_xor(value.imag(), mask)};
}

struct Sum {
    template <class T> BFLY_DEVICE T operator()(T a, T b) const { return a + b; }
};
struct Or {
    BFLY_DEVICE unsigned operator()(unsigned a, unsigned b) const { return a | b; }
};
struct Max {
    template <class Int> BFLY_DEVICE Int operator()(Int a, Int b) const { return max(a, b); }
};

// Combines `value` over the lanes whose numbers differ only in the bits from Low up to below High.
template <int Low, int High, class T, class Combine>
BFLY_DEVICE T across_lanes(T value, Combine combine) {
#pragma unroll
    for (int mask = Low; mask < High; mask *= 2)
        value = combine(value, shuffle_xor(value, mask));
    return value;
}

// Whether `condition` holds in any thread of the block. The vote tells the compiler that a branch
// on the answer cannot divide a warp, or it would guard every shuffle after that branch.
BFLY_DEVICE bool block_any(bool condition) {
    return __any_sync(whole_warp, __syncthreads_or(condition));
}

// Combines `value` over the block. Every thread calls it, and it is a barrier.
template <class T, class Combine> BFLY_DEVICE T across_block(T value, Combine combine) {
    __shared__ T partial[warp_size];
    value = across_lanes<1, warp_size>(value, combine);
    __syncthreads();
    if (threadIdx.x % warp_size == 0)
        partial[threadIdx.x / warp_size] = value;
    __syncthreads();
    value = partial[0];
    for (unsigned warp = 1; warp < blockDim.x / warp_size; warp++)
        value = combine(value, partial[warp]);
    return value;
}

} // namespace bfly::device::detail
