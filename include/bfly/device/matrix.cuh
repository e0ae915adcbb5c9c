// Matrices in memory, and the loads that read them.
#pragma once

#include "bfly/device/scalar.cuh"

namespace bfly::device::detail {

// Entry (i, j) is i row + j col elements past data.
template <class T, class Index = int64_t> struct Matrix {
    T *data;
    Index row, col;

    BFLY_DEVICE T &operator()(int i, int j) const { return data[i * row + j * col]; }
    BFLY_DEVICE Matrix transposed() const { return {data, col, row}; }
};

// A caller's matrix: all of m, or the Hermitian one whose lower triangle is m's.
template <class T> struct GivenMatrix {
    Matrix<T> m;
    bool hermitian;

    BFLY_DEVICE T operator()(int i, int j) const {
        const bool mirrored = hermitian && i < j;
        T z = m(mirrored ? j : i, mirrored ? i : j);
        if constexpr (is_complex_v<T>)
            z.imag(mirrored ? -z.imag() : hermitian && i == j ? 0 : z.imag());
        return z;
    }
};

// The part of m whose first entry is m(i, j).
template <class M> BFLY_DEVICE M corner(M m, int i, int j) {
    return {&m(i, j), m.row, m.col};
}

// Sixteen bytes of consecutive scalars, moved by one instruction.
template <class T> struct alignas(16) Packet {
    static constexpr int size = 16 / sizeof(T);
    T at[size];
};

template <class T> BFLY_DEVICE void unpack(T *to, Packet<T> packet) {
#pragma unroll
    for (int k = 0; k < Packet<T>::size; k++)
        to[k] = packet.at[k];
}

template <class T> BFLY_DEVICE Packet<T> pack(const T *from) {
    Packet<T> packet;
#pragma unroll
    for (int k = 0; k < Packet<T>::size; k++)
        packet.at[k] = from[k];
    return packet;
}

} // namespace bfly::device::detail
