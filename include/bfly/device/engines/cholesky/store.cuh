// How a group holds a Hermitian matrix and its Cholesky factor. The two triangles share one array
// in shared memory, whose line i is row i of L and then column i of A:
//
//     l . . . a a a a a a a a     A packet is 16 bytes, here 4 entries. A's blocks of that order
//     l l . . a a a a a a a a     on the diagonal are held whole, so that both parts of a line
//     l l l . a a a a a a a a     are whole packets. Lines are an odd number of packets long, so
//     l l l l a a a a a a a a     threads can read along their own lines, or side by side across
//     l l l l l . . . a a a a     one line, with no two in a bank.
//     l l l l l l . . a a a a
#pragma once

#include "bfly/device/group.cuh"
#include "bfly/device/matrix.cuh"

namespace bfly::device::detail {

// Columns are taken this many at a time, and a system is padded to a multiple of it.
constexpr int cholesky_panel = 4;

// For orders up to N. The P threads of the group all share the factorization. Then each Q of them,
// in one warp, serve a slot, and each of those has V entries of the slot's vectors.
template <class Scalar, int Order, class Threads, int SlotThreads> struct CholeskyShape {
    using T = Scalar;
    using Real = real_t<T>;
    using Group = Threads;
    static constexpr int N = Order, P = Group::size, Q = SlotThreads, V = N / Q, slots = P / Q;
    static_assert(Q % cholesky_panel == 0 && Q <= warp_size && N % Q == 0 && N >= 8 && slots > 1);

    // The part of the group that is in one warp.
    using Warp = std::conditional_t<(P <= warp_size), Group, Lanes<warp_size>>;
};

template <class Shape> struct alignas(16) CholeskyStore {
    using T = typename Shape::T;
    using Real = typename Shape::Real;
    static constexpr int N = Shape::N, packet = Packet<T>::size;

    T lines[N][N + packet];
    // By slot, what a residual multiplies A and |A| by.
    T unknowns[Shape::slots][N + packet];
    Real weights[Shape::slots][N + Packet<Real>::size];

    // Entry (i, j) of each lower triangle.
    BFLY_DEVICE T &l(int i, int j) { return lines[i][j]; }
    BFLY_DEVICE T &a(int i, int j) { return lines[j][packet + i]; }
};

// Reads a panel's width of consecutive entries, which start a packet.
template <class T> BFLY_DEVICE void read_packets(T (&to)[cholesky_panel], const T &first) {
#pragma unroll
    for (int c = 0; c < cholesky_panel; c += Packet<T>::size)
        unpack(to + c, *reinterpret_cast<const Packet<T> *>(&first + c));
}

// Writes those of the packets that start at or before entry `last`.
template <class T>
BFLY_DEVICE void write_packets(T &first, const T (&from)[cholesky_panel], int last) {
#pragma unroll
    for (int c = 0; c < cholesky_panel; c += Packet<T>::size)
        if (c == 0 || c <= last)
            *reinterpret_cast<Packet<T> *>(&first + c) = pack(from + c);
}

} // namespace bfly::device::detail
