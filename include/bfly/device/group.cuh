// A group is the threads that work on one system. All of them make each of these calls:
//
//   size, rank       how many they are, and the thread's number among them
//   sync()           a barrier, which orders their accesses to memory
//   any(c)           whether c holds in any of them
//   largest(key)     of unsigned integers
//   sum(value)       with the same bits in every thread
//   any_in_step(c)   any(c) over all threads that must branch together
//   from(value, r)   the value of thread r. A thread block lacks it, and goes through memory
#pragma once

#include "bfly/device/scalar.cuh"

namespace bfly::device::detail {

// The thread's number in a block of any shape.
BFLY_DEVICE int thread_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// An aligned run of lanes of a warp, or a single thread. They name only each other in their
// collectives, so the rest of the warp may be elsewhere, or gone. `InStep` says instead that the
// whole warp takes every branch together, which spares the card a test at each collective.
template <int Size, bool InStep = false> struct Lanes {
    static_assert(Size > 0 && warp_size % Size == 0);
    static constexpr int size = Size;

    const int rank;
    const unsigned members;

    explicit BFLY_DEVICE Lanes(unsigned thread = thread_in_block())
        : rank(thread % Size),
          members(whole_warp >> (warp_size - Size) << (thread % warp_size / Size * Size)) {}

    BFLY_DEVICE unsigned mask() const { return InStep || Size == warp_size ? whole_warp : members; }

    BFLY_DEVICE void sync() const {
        if constexpr (Size > 1)
            __syncwarp(mask());
    }

    BFLY_DEVICE bool any(bool condition) const {
        if constexpr (Size == 1)
            return condition;
        else
            return __ballot_sync(mask(), condition) & members;
    }

    BFLY_DEVICE bool any_in_step(bool condition) const {
        return InStep ? __any_sync(whole_warp, condition) : any(condition);
    }

    template <class T> BFLY_DEVICE T from(T value, int source) const {
        if constexpr (Size == 1)
            return value;
        else if constexpr (is_complex_v<T>)
            return T(from(value.real(), source), from(value.imag(), source));
        else
            return __shfl_sync(mask(), value, source, Size);
    }

    // The value of thread rank ^ bits.
    template <class T> BFLY_DEVICE T across(T value, int bits) const {
        if constexpr (is_complex_v<T>)
            return T(across(value.real(), bits), across(value.imag(), bits));
        else
            return __shfl_xor_sync(mask(), value, bits);
    }

    template <class T, class Combine> BFLY_DEVICE T reduce(T value, Combine combine) const {
#pragma unroll
        for (int bits = 1; bits < Size; bits *= 2)
            value = combine(value, across(value, bits));
        return value;
    }

    BFLY_DEVICE unsigned largest(unsigned key) const {
        return Size == warp_size ? warp_max(key) : reduce(key, Max{});
    }
    template <class T> BFLY_DEVICE T sum(T value) const {
        return reduce(value, Sum{});
    }
};

// A whole thread block of several warps.
template <int Size> struct ThreadBlock {
    static_assert(Size > warp_size && Size % warp_size == 0);
    static constexpr int size = Size;

    const int rank = thread_in_block();

    static BFLY_DEVICE void sync() { __syncthreads(); }
    static BFLY_DEVICE bool any(bool condition) { return block_any(condition); }
    static BFLY_DEVICE bool any_in_step(bool condition) { return block_any(condition); }

    BFLY_DEVICE unsigned largest(unsigned key) const { return of_warps(warp_max(key), Max{}); }
    template <class T> BFLY_DEVICE T sum(T value) const {
        return of_warps(across_lanes<1, warp_size>(value, Sum{}), Sum{});
    }

  private:
    template <class T, class Combine> BFLY_DEVICE T of_warps(T value, Combine combine) const {
        __shared__ T partial[Size / warp_size];
        sync();
        if (rank % warp_size == 0)
            partial[rank / warp_size] = value;
        sync();
        value = partial[0];
#pragma unroll
        for (int warp = 1; warp < Size / warp_size; warp++)
            value = combine(value, partial[warp]);
        return value;
    }
};

} // namespace bfly::device::detail
