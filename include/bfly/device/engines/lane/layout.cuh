// How the lane engine shares a system of order N among P lanes. Usually P is 1.
//
// A lane holds whole columns of the factors, so it exchanges rows by itself. For N = 6 and P = 2:
//
//     columns and unknowns   0 1 0 1 0 1    in turn, so that all lanes work to the last step
//     equations              0 0 0 1 1 1    in runs, which a lane reads from memory in packets
//
// Every loop unrolls, so that register indices are constants.
#pragma once

#include "bfly/device/engine.cuh"
#include "bfly/device/group.cuh"

namespace bfly::device::detail {

template <class Scalar, int Order, class Threads> struct LaneLayout {
    using T = Scalar;
    using Real = real_t<T>;
    using Group = Threads;
    static constexpr int N = Order, P = Group::size, C = N / P;
    static_assert(C * P == N && N <= 16);
    using Vector = T[C];

    const Group group; // a reference would keep a caller's factors out of registers

    BFLY_DEVICE int rank() const { return P == 1 ? 0 : group.rank; }
    BFLY_DEVICE int unknown(int c) const { return rank() + P * c; }
    BFLY_DEVICE int equation(int c) const { return rank() * C + c; }

    // The largest of key_of(c) over a vector.
    template <class Key> BFLY_DEVICE unsigned peak(Key key_of) const {
        unsigned own = key_of(0);
#pragma unroll
        for (int c = 1; c < C; c++)
            own = max(own, key_of(c));
        return group.largest(own);
    }

    // The place i < N where key_of(i) is largest, to 4 bits less, or the first of those.
    static BFLY_DEVICE unsigned placed(unsigned bits, int i) {
        return (bits | 15) ^ i;
    }
    static BFLY_DEVICE int place_of(unsigned placed_key) {
        return ~placed_key & 15;
    }
};

// The key of a number whose sign is clear, as that of any sum of magnitudes is.
BFLY_DEVICE unsigned unsigned_key(float x) {
    return __float_as_uint(x);
}
BFLY_DEVICE unsigned unsigned_key(double x) {
    return static_cast<unsigned>(__double2hiint(x));
}

// The key of |z|.
template <class T> BFLY_DEVICE unsigned size_key(T z) {
    return is_complex_v<T> ? unsigned_key(abs1(z)) : key(z);
}

// Chooses by value. The conditional operator would choose an address, and so need memory.
template <class T> BFLY_DEVICE T either(bool first, T a, T b) {
    if constexpr (is_complex_v<T>)
        return T(either(first, a.real(), b.real()), either(first, a.imag(), b.imag()));
    else
        return first ? a : b;
}

// v[index], for v in registers.
template <int First = 0, int Span = 16, class T, int Size>
BFLY_DEVICE T pick(const T (&v)[Size], unsigned index) {
    constexpr int half = Span / 2;
    if constexpr (Span == 1)
        return v[First];
    else if constexpr (First + half >= Size)
        return pick<First, half>(v, index);
    else
        return either(index & half, pick<First + half, half>(v, index),
                      pick<First, half>(v, index));
}

} // namespace bfly::device::detail
